import { Reader } from "../../codec/reader.js";
import { copyBytes } from "../../runtime/base/platform.js";
import { Waiters } from "../../runtime/base/waiting.js";
import type { ClientCall } from "../../runtime/client/call.js";
import type { HandshakeReply } from "../../runtime/client/handshake.js";
import { resultDecoding } from "../../runtime/client/streams.js";
import { decodeItem, ITEM_OVERHEAD, STREAM_WINDOW } from "../../runtime/streams/flow.js";
import type { ItemDecoding } from "../../runtime/streams/flow.js";
import { ITEM } from "../../runtime/wire/control.js";
import { FrameParser } from "../../runtime/wire/frame-parser.js";
import { MAX_HANDSHAKE_BYTES } from "../../runtime/wire/handshake.js";
import { abortError, type Aborter } from "./aborter.js";
import { STREAM_HEAD } from "./framing.js";

export interface StreamReading {
  readonly call: ClientCall;
  readonly aborter: Aborter;
  /** Reads the handshake that the stream begins with. */
  readonly onHead: (reader: Reader) => HandshakeReply;
}

/**
 * Reads a streamed response into the call's items, no faster than they are taken. Returns the reply
 * that ends it, or throws if that does not come.
 */
export async function readStreamedReply(
  chunks: AsyncIterable<Uint8Array>,
  { call, aborter, onHead }: StreamReading,
): Promise<Uint8Array> {
  const limits = call.link.settings;
  const parser = new FrameParser(limits.maxMessageBytes + MAX_HANDSHAKE_BYTES);
  const reader = new Reader();
  const onTaken = new Waiters();
  let decoding: ItemDecoding | undefined;
  let reply: Uint8Array | undefined;
  let unreadBytes = 0;

  function onFrame(kind: number, bytes: Uint8Array, start: number, end: number): void {
    reader.open(bytes, start, end);
    if (kind >= 0) {
      reply = new Uint8Array(bytes.subarray(start, end));
      parser.stop();
    } else if (kind === STREAM_HEAD)
      decoding = resultDecoding(call, onHead(reader).server.planFor(call.method).readItem);
    else if (kind === ITEM && decoding !== undefined) {
      reader.int(); // the call's serial
      onItem(copyBytes(bytes.subarray(reader.position, end)), decoding);
    }
  }

  function onItem(item: Uint8Array, decoding: ItemDecoding): void {
    call.markStreamed();
    unreadBytes += item.length + ITEM_OVERHEAD;
    call.download!.push(() => {
      if ((unreadBytes -= item.length + ITEM_OVERHEAD) < STREAM_WINDOW) onTaken.wake();
      return decodeItem(item, decoding);
    });
  }

  aborter.whenAborted(() => onTaken.wake());
  try {
    // It reads on to the response's end, which frees the socket for another call.
    for await (const chunk of chunks) {
      if (reply !== undefined) break;
      parser.push(chunk, { onFrame, onFramesEnd() {} });
      while (reply === undefined && unreadBytes >= STREAM_WINDOW && !aborter.isAborted)
        await onTaken.wait();
      if (aborter.isAborted) throw abortError(aborter);
    }
  } catch (error) {
    if (reply === undefined || aborter.isAborted) throw error;
  }
  if (reply === undefined) throw new Error("its stream was cut short");
  return reply;
}
