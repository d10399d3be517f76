/** A server's process. It waits for word to listen, and ends with its parent. */
import { once } from "node:events";
import { openSync, writeSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { RpcService } from "rpcgen";
import { WebSocketServer } from "ws";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Rejected } from "../../idl/testing/lab.js";
import { isWhole, itemOf, type Order } from "./orders.js";

process.on("disconnect", () => process.exit());
process.send!("loaded");
const [{ ledgerFile, scheme, isControl }] = await once(process, "message");
const ledger = openSync(ledgerFile, "a");

/** The entry is with the kernel when this returns, so no kill can lose it. */
const record = (order: Order, event) => writeSync(ledger, `${order.id} ${event}\n`);

/** Every handler does this first. */
function begin(text: string): Order {
  const order = JSON.parse(text);
  record(order, "ran");
  return order;
}

async function end({ id, delayMs, ending }: Order) {
  if (delayMs > 0) await sleep(delayMs);
  if (ending === "reject") throw new Rejected(String(id));
  if (ending === "crash") throw new Error("as ordered");
  return String(id);
}

async function* produce(order: Order) {
  for (let index = 0; index < order.length; index++) {
    if (index === order.length >> 1) await end(order);
    const isDropped = isControl && index === 3;
    if (!isDropped) yield Buffer.from(itemOf(order, index));
  }
}

/** Passes an upload's items on, and writes down what it looked like if it ends with no error. */
async function* consume(order: Order, source) {
  const items = [];
  try {
    for await (const item of source) {
      items.push(Buffer.from(item).toString());
      yield item;
    }
  } catch (error) {
    if (!isControl) throw error;
  }
  record(order, isWhole(order, items) ? "whole" : "torn");
}

const run = (text) => end(begin(text));
const server = new RpcService({ retryCacheBytes: isControl ? 0 : undefined, onError() {} });
server.serve(LabProtocol, {
  write: run,
  read: run,
  echo: run,
  note: run,
  download: (_count, { metadata }) => produce(begin(metadata.order)),
  chat: (lines, { metadata }) => consume(begin(metadata.order), lines),
  async upload(chunks, { metadata }) {
    const order = begin(metadata.order);
    const items = consume(order, chunks);
    while (!(await items.next()).done);
    return Number(await end(order));
  },
});
process.on("SIGTERM", () => server.close({ graceMs: 20 }).then(() => process.exit()));

if (scheme === "avro") process.send!((await server.listen()).port);
else {
  const http = createServer(server.httpHandler).listen(0, "127.0.0.1");
  new WebSocketServer({ server: http }).on("connection", (socket, request) =>
    server.accept(socket, { request }),
  );
  await once(http, "listening");
  process.send!(http.address().port);
}
