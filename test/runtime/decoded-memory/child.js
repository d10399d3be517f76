/** Runs in a process of its own, with a small heap and nothing else on it. */
import { RpcService } from "rpcgen";
import { Reader } from "../../../src/codec/reader.js";

export async function serve(protocols, options) {
  const server = new RpcService({ onError() {}, ...options });
  for (const protocol of protocols) {
    const entries = protocol.methods.map(({ key }) => [key, (items) => items.length]);
    server.serve(protocol, Object.fromEntries(entries));
  }
  process.on("disconnect", () => process.exit());
  process.send((await server.listen()).address);
}

/** Answers with the estimate for each request, as a share of the heap that it really takes. */
export function measure(protocols) {
  const methods = protocols.flatMap((protocol) => protocol.methods);
  const reader = new Reader();
  const kept = [];
  const heapUsed = () => (globalThis.gc(), process.memoryUsage().heapUsed);
  function decode(name, bytes) {
    const { readRequest } = methods.find((method) => method.name === name);
    kept.push(readRequest(reader.open(bytes, 0, bytes.length)));
  }
  process.once("message", (requests) => {
    const shares = requests.map(([name, bytes]) => {
      kept.length = 0;
      heapUsed();
      const before = heapUsed();
      decode(name, bytes);
      return [name, reader.decodedBytes / (heapUsed() - before)];
    });
    process.send(shares);
  });
}
