import { buffer } from "node:stream/consumers";
import { isJsonObject, stringifyJson, type Json, type JsonObject } from "../../codec/json.js";
import { ask, stream, tell } from "../../codec/stub.js";
import { parseJsonTree, valueOf } from "../../compiler/avro/json/tree.js";
import { Diagnostics } from "../../compiler/diagnostics.js";
import { positionOf } from "../../compiler/positions.js";
import { didYouMean } from "../../compiler/suggest.js";
import { isOutputRead, printFailure, printRemoteText } from "../report.js";
import { UsageError } from "../usage.js";
import { dynamicMethod, dynamicProtocol } from "./dynamic-protocol.js";
import type { RemoteServer } from "./server.js";

export async function callMethod(
  server: RemoteServer,
  { method: name, json }: { method: string; json: string | undefined },
): Promise<void> {
  const given = json ? parseParameters(json) : undefined;
  const { text, parsed } = await server.fetchProtocol();
  const message = parsed.messages.get(name);
  if (message === undefined) {
    const names = [...parsed.messages.keys()];
    const problem = `${parsed.name} has no method "${name}"; it has ${names.join(", ") || "none"}`;
    return printFailure(problem, didYouMean(name, names));
  }
  const readsInput = message.request.fields.length > 0 && (json === "" || !process.stdin.isTTY);
  const args = [given ?? (readsInput ? parseParameters(await readInput()) : {})];
  const method = dynamicMethod(name, message);
  const stub = server.connect(dynamicProtocol(parsed.name, text, [method]));
  if (method.kind === "tell") return tell(stub, method, args);
  if (method.kind === "ask")
    return printRemoteText(stringifyJson(await ask(stub, method, args), "  "));
  for await (const item of stream<Json>(stub, method, args)) {
    printRemoteText(stringifyJson(item));
    const { errored, writableNeedDrain } = process.stdout;
    if (errored || (writableNeedDrain && !(await isOutputRead()))) return;
  }
}

async function readInput(): Promise<string> {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(await buffer(process.stdin));
  } catch {
    throw new UsageError("standard input is not UTF-8 text");
  }
}

function parseParameters(text: string): JsonObject {
  if (text.trim() === "") return {};
  const diagnostics = new Diagnostics();
  const tree = parseJsonTree({ path: "", text }, diagnostics);
  const value = tree && valueOf(tree, text);
  if (isJsonObject(value)) return value;
  const [first] = diagnostics.all;
  if (first === undefined)
    throw new UsageError('the parameters must be an object, as in {"id": "a"}');
  const { line, column } = positionOf(first.location!);
  throw new UsageError(`the parameters, at line ${line}, column ${column}: ${first.message}`);
}
