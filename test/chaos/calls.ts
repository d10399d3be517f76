/** One call of each kind, and the verdict on what its caller was told. */
import { setImmediate as nextTurn } from "node:timers/promises";
import { RpcError, withOptions } from "rpcgen";
import { Rejected } from "../../idl/testing/lab.js";
import type { Call } from "./ledger.js";
import { isPrefix, isWhole, itemOf, type Order } from "./orders.js";

const MAX_STREAM_LENGTH = 24;

/** Most calls succeed at once. Some are slow, some throw, and some run out of time or are aborted. */
export async function makeCall(stub, { kind }: Call, id: number, random): Promise<string> {
  const pick = (...choices) => choices[Math.floor(random() * 100)];
  const soon = Math.ceil(random() * 40);
  const order: Order = {
    id,
    delayMs: pick(1, 5, 20, 80) ?? 0,
    ending: (kind !== "chat" && pick(kind === "upload" ? "crash" : "reject", "crash")) || "return",
    length: Math.ceil(random() * MAX_STREAM_LENGTH),
  };
  const limit = pick(
    () => ({ timeoutMs: soon }),
    () => ({ signal: AbortSignal.timeout(soon) }),
  );
  const view = limit ? withOptions(stub, limit()) : stub;
  try {
    if (kind === "note") return (view.note(JSON.stringify(order)), "told");
    const isRight = await (streams[kind] ?? ask(kind))(view, order, random);
    if (isRight === undefined) return "left";
    return isRight && order.ending === "return" ? "acknowledged" : "wrong";
  } catch (error) {
    if (error instanceof RpcError) return error.outcome;
    const isOwn = error instanceof Rejected && error.reason === String(id);
    return order.ending === "reject" && isOwn ? "acknowledged" : "wrong";
  }
}

const ask = (method) => async (stub, order) =>
  (await stub[method](JSON.stringify(order))) === String(order.id);

const ordered = (stub, order) => withOptions(stub, { metadata: { order: JSON.stringify(order) } });

const streams = {
  download: (stub, order, random) => read(ordered(stub, order).download(0), order, random),
  chat: (stub, order, random) =>
    read(ordered(stub, order).chat(source(order, random, String)), order, random),
  upload: async (stub, order, random) =>
    (await ordered(stub, order).upload(source(order, random, Buffer.from))) === order.id,
};

/** Now and then it throws part of the way. */
async function* source(order: Order, random, convert) {
  for (let index = 0; index < order.length; index++) {
    if (random() < 0.003) throw new Error("the source has failed");
    if (random() < 0.1) await nextTurn();
    yield convert(itemOf(order, index));
  }
}

/** Says whether the stream was whole, or nothing if its reader left, as it does now and then. */
async function read(stream, order: Order, random) {
  const items = [];
  for await (const item of stream) {
    items.push(Buffer.from(item).toString());
    if (!isPrefix(order, items)) return false;
    if (random() < 0.003) return undefined;
  }
  return isWhole(order, items);
}
