import { execFile } from "node:child_process";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { FencedRpcEndpoint } from "rpcgen";
import { expect, onTestFinished, test } from "vitest";
import { BankProtocol } from "../../generated/bank.js";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Overdrawn } from "../../idl/bank.js";
import { listenWebSocket } from "../support/http.js";
import { socketPath } from "../support/scratch.js";
import { gate, lab, service } from "../support/services.js";
import { cli } from "./project.js";

function run(args: string[], input = "") {
  return new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(process.execPath, [cli, ...args], (_error, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    child.stdin!.on("error", () => {}).end(input);
  });
}

async function bank(options = {}) {
  const server = service(options);
  const audited = gate<string>();
  server.serve(BankProtocol, {
    withdraw(id, cents, { metadata, peer }) {
      if (cents < 0n) throw new Overdrawn(cents);
      return { id, cents, note: metadata.note ?? peer.principal };
    },
    audit: audited.open,
    history: (id, limit) => Array.from({ length: limit }, (_, n) => ({ id, cents: BigInt(n) })),
  });
  return { server, audited: audited.opened, ...(await server.listen()) };
}

test("describe prints the methods, and its sample calls work", async () => {
  const { address } = await bank();
  const { code, stdout } = await run(["describe", address]);
  expect(code).toBe(0);
  expect(stdout.replaceAll(address, "ADDRESS")).toBe(`protocol Bank

withdraw(id: string, cents: long): Account throws Overdrawn
  $ rpcgen call ADDRESS withdraw '{"id":"text","cents":0}'

audit(line: string): one-way
  $ rpcgen call ADDRESS audit '{"line":"text"}'

history(id: string, limit: int): stream<Account>
  The account as it was after each withdrawal, the latest first.
  $ rpcgen call ADDRESS history '{"id":"text","limit":0}'

record Account { id: string, cents: long, note: null | string = null }
error Overdrawn { message: string, short: long }
`);
  const sample = await run(["call", address, "withdraw", /withdraw '(.*)'/.exec(stdout)![1]]);
  expect(JSON.parse(sample.stdout)).toEqual({ id: "text", cents: 0, note: null });
});

test("describe --json prints the protocol, over HTTP too", async () => {
  const { server } = await bank();
  const http = createServer(server.httpHandler).listen(0, "127.0.0.1");
  onTestFinished(() => void http.close());
  await new Promise((resolve) => http.once("listening", resolve));
  const address = `http://127.0.0.1:${(http.address() as AddressInfo).port}/rpc`;
  const { stdout } = await run(["describe", address, "--json"]);
  expect(JSON.parse(stdout)).toEqual(JSON.parse(BankProtocol.text));
});

test.each([
  ["ws://", async (server) => `${(await listenWebSocket(server)).url}/rpc`],
  ["unix:", async (server, path) => (await server.listen({ path }), `unix:${path}`)],
  ["avro+unix://", async (server, path) => `${(await server.listen({ path })).address}/Bank`],
])("call, describe and ping take an address with %s", async (_, listen) => {
  const address = await listen((await bank()).server, socketPath());
  const [called, described, pinged] = await Promise.all([
    run(["call", address, "history", '{"id":"a","limit":1}']),
    run(["describe", address]),
    run(["ping", address]),
  ]);
  expect(called).toEqual({ code: 0, stdout: '{"id":"a","cents":0,"note":null}\n', stderr: "" });
  expect(described.stdout.replaceAll("'", "")).toContain(`$ rpcgen call ${address} audit`);
  expect([described.code, pinged.code, pinged.stderr]).toEqual([0, 0, ""]);
});

test("call keeps longs exact, from standard input, with metadata and credentials", async () => {
  const { address } = await bank({ authenticate: ({ credentials }) => credentials.token });
  const args = ["call", address, "withdraw", "--metadata", "note=a=b", "--credential", "token=t"];
  const { stdout } = await run(args, '\ufeff{"id": "é",\r\n "cents": 9223372036854775807}\r\n');
  expect(stdout).toBe('{\n  "id": "é",\n  "cents": 9223372036854775807,\n  "note": "a=b"\n}\n');
  expect(await run(["ping", address])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("UNAUTHENTICATED"),
  });
});

test("call prints a stream's items a line each, and delivers a tell", async () => {
  const { address, audited } = await bank();
  const { stdout } = await run(["call", address, "history", '{"id":"a","limit":2}']);
  expect(stdout).toBe('{"id":"a","cents":0,"note":null}\n{"id":"a","cents":1,"note":null}\n');
  expect(await run(["call", address, "audit", '{"line":"x"}'])).toEqual({
    code: 0,
    stdout: "",
    stderr: "",
  });
  expect(await audited).toBe("x");
});

test.each([
  [["withdraw", '{"id":"a","cents":-5}'], 1, 'threw Overdrawn {"message":"overdrawn","short":-5}'],
  [["withdrew"], 1, 'it has withdraw, audit, history\n  help: did you mean "withdraw"?'],
  [["withdraw", '{"id":"a","cents":"5"}'], 1, 'cents: expected a 64-bit integer, got "5"'],
  [["withdraw", "{id:1}"], 2, "at line 1, column 2"],
  [["withdraw", "{}", "--timeout", "soon"], 2, "--timeout takes"],
])("call %j fails", async (args, code, text) => {
  const { address } = await bank();
  const result = await run(["call", address, ...args]);
  expect(result.stderr).toContain(text);
  expect(result).toMatchObject({ code, stdout: "" });
});

test("call gives up at its timeout, and sends a streamed parameter as an array", async () => {
  const { address } = await lab({
    echo: () => new Promise(() => {}),
    async upload(chunks) {
      let size = 0;
      for await (const chunk of chunks) size += chunk.length;
      return size;
    },
  });
  const late = await run(["call", address, "echo", '{"text":""}', "--timeout", "1s"]);
  expect(late.stderr).toContain("DEADLINE_EXCEEDED");
  expect((await run(["call", address, "upload", '{"chunks":["ab","\\u00ff"]}'])).stdout).toBe(
    "3\n",
  );
});

test("a server with several endpoints answers a ping, and names them to describe", async () => {
  const { server, address } = await bank();
  class Fenced extends FencedRpcEndpoint<typeof LabProtocol> {
    echo = (text) => `\u009b${text}`;
  }
  await server.start(new Fenced(LabProtocol, { fencingToken: 7n }) as never);
  expect((await run(["ping", address])).code).toBe(0);
  expect((await run(["describe", address])).stderr).toContain(
    'several endpoints; it has "Bank", "Lab"',
  );
  const echo = ["call", `${address}/Lab`, "echo", '{"text":"\\u001b"}', "--fencing-token", "7"];
  expect((await run(echo)).stdout).toBe('"\\u009b\\u001b"\n');
  await server.close();
  const { code, stderr } = await run(["ping", address]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("UNAVAILABLE: cannot connect")]);
});
