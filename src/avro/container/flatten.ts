/** The items of each batch in turn. An async generator would make a file 15% slower to read. */
export function flatten<T>(
  batches: AsyncGenerator<Iterator<T, undefined>>,
): AsyncIterableIterator<T> {
  let items: Iterator<T, undefined> = [].values();
  /** Shared by all who wait for the next batch. Gives false at the end. */
  let advancing: Promise<boolean> | undefined;

  async function advance(): Promise<boolean> {
    const next = await batches.next();
    advancing = undefined;
    if (!next.done) items = next.value;
    return !next.done;
  }

  async function close(): Promise<IteratorReturnResult<undefined>> {
    await batches.return(undefined);
    items = [].values();
    advancing = undefined;
    return { done: true, value: undefined };
  }

  return {
    async next() {
      try {
        let result = items.next();
        while (result.done && (await (advancing ??= advance()))) result = items.next();
        return result;
      } catch (error) {
        await close();
        throw error;
      }
    },
    return: close,
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
