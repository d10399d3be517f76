import type { JsonObject } from "../../codec/json.js";
import type { Protocol } from "../../codec/protocol.js";
import { parseProtocol, type ParsedProtocol } from "../../codec/resolution/index.js";
import { parseSchemaText } from "../../codec/resolution/schema-text.js";
import type { Stub } from "../../codec/stub.js";
import type { ConnectOptions } from "../../service/connect-options.js";
import { RpcError, RpcService, withOptions } from "../../service/index.js";
import { textOf } from "../../runtime/base/errors.js";
import { parseAddress } from "../../transports/address.js";
import { printFailure } from "../report.js";
import { UsageError } from "../usage.js";
import { dynamicProtocol, RemoteError } from "./dynamic-protocol.js";
import type { RemoteArguments } from "./options.js";

export interface RemoteProtocol {
  readonly text: string;
  readonly json: JsonObject;
  readonly parsed: ParsedProtocol;
}

/** No server has this protocol, so each answers its handshake with its own. */
const PROBE = dynamicProtocol(
  "rpcgen.Probe",
  '{"protocol":"Probe","namespace":"rpcgen","messages":{}}',
  [],
);

/** The address names no endpoint, and the server has more than one. */
export class SeveralEndpoints extends RpcError {}

/** The server that a command is aimed at. */
export class RemoteServer {
  readonly #argv: RemoteArguments;
  readonly #rpc: RpcService;

  constructor(argv: RemoteArguments, rpc: RpcService) {
    this.#argv = argv;
    this.#rpc = rpc;
  }

  connect(protocol: Protocol<Stub>, extra: ConnectOptions = {}): Stub {
    const { address, credential, header, fencingToken, metadata, timeout } = this.#argv;
    const { ca, cert, key, servername } = this.#argv;
    const tls = Object.fromEntries(
      Object.entries({ ca, cert, key, servername }).filter(([, v]) => v),
    );
    try {
      const stub = this.#rpc.connect(protocol, address, {
        credentials: credential,
        headers: header,
        fencingToken,
        tls: Object.keys(tls).length > 0 ? tls : undefined,
        ...extra,
      });
      return withOptions(stub, { metadata, timeoutMs: timeout });
    } catch (error) {
      throw new UsageError(textOf(error));
    }
  }

  async ping(): Promise<Uint8Array | undefined> {
    let text: Uint8Array | undefined;
    try {
      await this.#rpc.ping(this.connect(PROBE, { onServerProtocol: (sent) => (text = sent) }));
    } catch (error) {
      // An HTTP status has the same code, but comes as a cause.
      const isRefusal = error instanceof RpcError && error.code === "UNIMPLEMENTED" && !error.cause;
      const isAmbiguous = isRefusal && parseAddress(this.#argv.address).endpoint === undefined;
      throw isAmbiguous ? new SeveralEndpoints(error.code, error.message) : error;
    }
    return text;
  }

  async fetchProtocol(): Promise<RemoteProtocol> {
    const bytes = await this.ping();
    try {
      if (bytes === undefined) throw new Error("it sent none");
      const text = new TextDecoder().decode(bytes);
      return { text, parsed: parseProtocol(text), json: parseSchemaText(text) as JsonObject };
    } catch (error) {
      throw new RpcError("INTERNAL", `cannot read the server's protocol: ${textOf(error)}`);
    }
  }
}

/** Runs a command against a server, prints a failed call, and closes. */
export async function withServer(
  argv: RemoteArguments,
  work: (server: RemoteServer) => Promise<void>,
): Promise<void> {
  // A probe or a person wants to hear at once that nobody is there.
  const rpc = new RpcService({ retryForMs: 0, onError: (error) => printCallError(error, argv) });
  try {
    await work(new RemoteServer(argv, rpc));
  } catch (error) {
    if (!(error instanceof RpcError || error instanceof RemoteError)) throw error;
    printCallError(error, argv);
  } finally {
    await rpc.close({ graceMs: argv.timeout ?? 30_000 });
  }
}

function printCallError(error: Error, { address }: RemoteArguments): void {
  if (!(error instanceof RpcError)) return printFailure(`the method threw ${error.message}`);
  if (error instanceof SeveralEndpoints) {
    const message = error.message.replace(/^.*?;/, "the server has several endpoints;");
    return printFailure(message, `name one, as in ${address.replace(/\/$/, "")}/ID`);
  }
  const doubt = error.outcome === "unknown" ? " (it may have run)" : "";
  printFailure(`${error.code}: ${error.message}${doubt}`);
}
