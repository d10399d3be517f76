/** An endless stream that is gathered never arrives, so after this long `onError` hears of it. */
export const LONG_GATHERING_MS = 10_000;

export function longGathering(stream: string, reader: string): Error {
  const problem = `the stream "${stream}" has been open for ${LONG_GATHERING_MS / 1000} s`;
  const remedy = "end it, or use avro:// or a WebSocket between rpcgen peers";
  return new Error(`${problem}, and ${reader} gets no item until it ends: ${remedy}`);
}
