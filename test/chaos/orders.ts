/** What a caller asks of a handler, and the items that both know a stream to have. */

export interface Order {
  id: number;
  delayMs: number;
  ending: "return" | "reject" | "crash";
  /** Of its stream. */
  length: number;
}

/** No two are alike, in one stream or across streams. */
export const itemOf = ({ id }: Order, index: number) =>
  `${id}.${index}`.padEnd((id + index * 37) % 100, "-");

/** Whether these are the stream's first items, in order. */
export const isPrefix = (order: Order, items: string[]) =>
  items.length <= order.length && items.every((item, index) => item === itemOf(order, index));

export const isWhole = (order: Order, items: string[]) =>
  items.length === order.length && isPrefix(order, items);
