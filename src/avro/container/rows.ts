import { Readable } from "node:stream";

/** The same rows, which the signal closes even while they wait for the next one. */
export function closedOnAbort<T>(rows: AsyncIterable<T>, signal: AbortSignal): AsyncIterable<T> {
  const iterator = iteratorOf(rows);
  let closing: Promise<unknown> | undefined;
  async function close(): Promise<IteratorResult<T>> {
    await (closing ??= iterator.return?.());
    return { done: true, value: undefined };
  }
  signal.onabort = () => {
    close().catch(() => {});
    // A Node stream's iterator heeds `return()` only between rows.
    if (rows instanceof Readable) rows.destroy();
  };
  return { [Symbol.asyncIterator]: () => ({ next: () => iterator.next(), return: close }) };
}

/** A web stream's own iterator also waits for the next row, and its lock keeps others from cancelling. */
function iteratorOf<T>(rows: AsyncIterable<T>): {
  next(): Promise<IteratorResult<T>>;
  return?(): Promise<unknown>;
} {
  if (!(rows instanceof ReadableStream)) return rows[Symbol.asyncIterator]();
  const reader = rows.getReader();
  const release = (): void => reader.releaseLock();
  async function next(): Promise<IteratorResult<T>> {
    const result = await reader.read();
    if (result.done) release();
    return result as IteratorResult<T>;
  }
  return { next, return: () => reader.cancel().finally(release) };
}
