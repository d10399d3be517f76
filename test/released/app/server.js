/** Serves idl/ over TCP and HTTP on loopback, until its parent ends. */
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { FencedRpcEndpoint, RpcError, RpcService } from "rpcgen";
import { ProbeProtocol } from "./out/generated/probe.js";
import { Escaped, ZooProtocol } from "./out/generated/zoo.js";
import { Refused } from "./out/idl/probe.js";

const logs = new Map();
const notes = (log) => logs.get(log) ?? logs.set(log, []).get(log);
const note = (log, line) => notes(log).push(line);
const countRun = (log) => `run ${note(log, "ran")}`;
const refused = () => Object.assign(new Refused("no funds"), { short: 2n ** 60n });

const probe = {
  ...{ note, notes, once: countRun, again: countRun, plain: countRun },
  echo: (value) => value,
  join: (separator, parts) => parts.join(separator),
  fail(how) {
    if (how === "declared") throw refused();
    throw how === "status" ? new RpcError("NOT_FOUND", "no such thing") : new Error("a secret");
  },
  inspect: ({ metadata, peer, deadline }) => ({
    metadata,
    principal: peer.principal,
    hasDeadline: deadline !== undefined,
  }),
  async hang(log, { signal }) {
    note(log, "started");
    await once(signal, "abort");
    note(log, "aborted");
  },
  async *download(count, size) {
    for (let index = 0; index < count; index++) yield new Uint8Array(size).fill(index);
  },
  async *breakOff() {
    yield* [1, 2];
    throw refused();
  },
  async *endless(log) {
    try {
      for (let index = 0; ; index++) yield index;
    } finally {
      note(log, "ended");
    }
  },
  async upload(chunks) {
    const hash = createHash("sha256");
    for await (const chunk of chunks) hash.update(chunk);
    return hash.digest("hex");
  },
  async *shout(lines) {
    for await (const line of lines) yield line.toUpperCase();
  },
};

const zoo = {
  echo: (animal) => animal,
  release(name, gate) {
    throw new Escaped({ message: "it is gone", name, gate });
  },
  async *double_all(numbers) {
    for await (const number of numbers) yield 2 * number;
  },
  feed: (name) => void note(name, "fed"),
};

const server = new RpcService({
  authenticate: ({ credentials }) => credentials.token === "right" && "alice",
  // The scenarios cause errors on purpose, and check them at the caller.
  onError() {},
});
server.serve(ProbeProtocol, probe);
server.serve(ZooProtocol, zoo);
const leader = new FencedRpcEndpoint(ProbeProtocol, { id: "leader", fencingToken: 2n ** 40n });
await server.start(Object.assign(leader, probe));

const http = createServer(server.httpHandler).listen(0, "127.0.0.1");
await once(http, "listening");
const { port } = await server.listen({ host: "127.0.0.1" });
process.on("disconnect", () => process.exit());
process.send({ avro: port, http: http.address().port });
