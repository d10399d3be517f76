import { tooLarge } from "../codec/limits.js";
import { Reader } from "../codec/reader.js";
import { writeBytes } from "../codec/writer-pool.js";
import type { Writer } from "../codec/writer.js";
import { failureOf } from "../runtime/base/errors.js";
import { startIdleTimer, stopTimer } from "../runtime/base/platform.js";
import type { ClientCall } from "../runtime/client/call.js";
import { startUpload } from "../runtime/client/streams.js";
import { LONG_GATHERING_MS, longGathering } from "./long-gathering.js";

/** For a server that takes no streams: gathers the items into an array, then queues the call again. */
export function gatherUpload(call: ClientCall): void {
  const { method, link } = call;
  const { position, key, write, read } = method.upload!;
  const reader = new Reader();
  const open = (bytes: Uint8Array): Reader => reader.open(bytes, 0, bytes.length);
  reader.limits = link.settings;
  const items: unknown[] = [];
  let size = 0;
  const warn = (): void => link.report(method, longGathering(key, "its server"));
  const timer = startIdleTimer(
    () => call.isSettled || call.asyncContext!.runInAsyncScope(warn),
    LONG_GATHERING_MS,
  );

  // Each item is copied through its codec, as a source may reuse an object once it has yielded it.
  function item(value: unknown, index: number): number {
    const writeItem = (writer: Writer): void => (writer.enter(key), write(writer, value, index));
    const bytes = writeBytes(link.settings, writeItem, undefined);
    if ((size += bytes.length || 1) > link.settings.maxMessageBytes) throw tooLarge(link.settings);
    items.push(read(open(bytes)));
    return 0;
  }

  function end(): void {
    stopTimer(timer);
    try {
      call.encodePayload(method.readRequest(open(call.viewPayload())).with(position, items));
    } catch (error) {
      return call.fail({ ...failureOf(error), outcome: "not-executed" });
    }
    call.upload = undefined;
    link.requeue(call);
    link.onRoom();
  }

  startUpload(call, { item, end }, Infinity);
}
