import { tooLarge } from "../../codec/limits.js";
import { Reader } from "../../codec/reader.js";
import { writeBytes } from "../../codec/writer-pool.js";
import { codecFailure, type Failure } from "../rpc-error.js";
import type { Pacer } from "../streams/pacer.js";
import { Pump } from "../streams/pump.js";
import type { ClientCall } from "./call.js";
import { encodePayload } from "./link.js";

export interface UploadSink {
  /** Returns the credit used, or throws the encoder's error. */
  item(value: unknown, index: number): number;
  end(): void;
}

/** Starts to pull the call's streamed parameter. A fault in it, or in an item, ends the call. */
export function startUpload(
  call: ClientCall,
  sink: UploadSink,
  credit: number,
  pacer?: Pacer,
): void {
  const item = (value: unknown, index: number): number => {
    try {
      return sink.item(value, index);
    } catch (cause) {
      const { code, message } = codecFailure(cause, "INVALID_ARGUMENT", "unknown");
      call.abandon(code, message, cause);
      return 0;
    }
  };
  const error = (cause: unknown): void =>
    call.abandon("CANCELLED", `the stream ${call.method.upload!.key} threw`, cause);
  const pump = (call.uploader = new Pump({ item, error, end: sink.end }, credit, pacer));
  void call.asyncContext!.runInAsyncScope(() => pump.run(call.upload!));
}

/** For a server that takes no streams: gathers the items into an array, then queues the call again. */
export function gatherUpload(call: ClientCall): void {
  const { method, link } = call;
  const { position, key, write, read } = method.upload!;
  const reader = new Reader();
  const open = (bytes: Uint8Array): Reader => reader.open(bytes, 0, bytes.length);
  reader.limits = link.settings;
  const items: unknown[] = [];
  let size = 0;

  // Each item is copied through its codec, as a source may reuse an object once it has yielded it.
  function item(value: unknown, index: number): number {
    const bytes = writeBytes(
      link.settings,
      (writer) => {
        writer.enter(key);
        write(writer, value, index);
      },
      undefined,
    );
    if ((size += bytes.length || 1) > link.settings.maxMessageBytes) throw tooLarge(link.settings);
    items.push(read(open(bytes)));
    return 0;
  }

  function end(): void {
    try {
      encodePayload(call, method.readRequest(open(call.viewPayload())).with(position, items));
    } catch (failure) {
      return call.fail(failure as Failure);
    }
    call.upload = undefined;
    link.requeue(call);
    link.onRoom();
  }

  startUpload(call, { item, end }, Infinity);
}
