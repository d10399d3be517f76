/** The same rows, which the signal closes even while they wait for the next one. */
export function closedOnAbort<T>(rows: AsyncIterable<T>, signal: AbortSignal): AsyncIterable<T> {
  const iterator = iteratorOf(rows);
  let closing: Promise<unknown> | undefined;
  async function close(): Promise<IteratorResult<T>> {
    await (closing ??= iterator.return?.());
    return { done: true, value: undefined };
  }
  // A Node stream's iterator heeds `return()` only between rows, so it is disposed of as well.
  const dispose = async (): Promise<void> =>
    (rows as Partial<AsyncDisposable>)[Symbol.asyncDispose]?.();
  signal.onabort = () => void Promise.allSettled([close(), dispose()]);
  return { [Symbol.asyncIterator]: () => ({ next: () => iterator.next(), return: close }) };
}

/** A web stream's own iterator also waits for the next row, and its lock keeps others from cancelling. */
function iteratorOf<T>(rows: AsyncIterable<T>): {
  next(): Promise<IteratorResult<T>>;
  return?(): Promise<unknown>;
} {
  if (!(rows instanceof ReadableStream)) return rows[Symbol.asyncIterator]();
  const reader = rows.getReader();
  return { next: () => reader.read() as Promise<IteratorResult<T>>, return: () => reader.cancel() };
}
