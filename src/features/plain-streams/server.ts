/** Streamed results for callers that take no control frames: over HTTP, or as Avro's plain array. */
import { Writer } from "../../codec/writer.js";
import { startIdleTimer, stopTimer } from "../../runtime/base/platform.js";
import type { ServerSettings } from "../../runtime/server/calls/budgets.js";
import type { ServerCall } from "../../runtime/server/calls/call.js";
import type { ItemEncoder } from "../../runtime/server/calls/session.js";
import { itemsAsFrames } from "../../runtime/server/calls/streams.js";
import { sendBareReply } from "../../runtime/server/responder.js";
import { PING, sendControl } from "../../runtime/wire/control.js";
import { STREAMS_RESULT } from "../../runtime/wire/envelope.js";
import { STREAM_HEAD } from "../../transports/http/framing.js";
import { LONG_GATHERING_MS, longGathering } from "../../transports/long-gathering.js";

export function plainItemEncoder(call: ServerCall, settings: ServerSettings): ItemEncoder {
  const { connection, capabilities } = call.session;
  const asksForFrames = capabilities.features !== 0 && (call.envelope.flags & STREAMS_RESULT) !== 0;
  // A reply that a guard keeps must hold all the items.
  const canStream = asksForFrames && !connection.info.isPersistent && call.onReply === undefined;
  return canStream && call.owesReply ? streamOverHttp(call, settings) : gather(call, settings);
}

/** There is no credit, as HTTP's own flow control shows in the pipe's backlog. */
function streamOverHttp(call: ServerCall, { keepAliveMs }: ServerSettings): ItemEncoder {
  const { transport, outbox } = call.session.connection;
  const { item, writeRest } = itemsAsFrames(call);
  let hasBegun = false;
  // Not before it must, so that a generator can still add headers to the response.
  const begin = (): void => {
    if (!hasBegun) sendBareReply(outbox, STREAM_HEAD, call.envelope.handshake, undefined);
    hasBegun = true;
  };
  // A proxy ends a response that is silent for long.
  const ping = (): void => {
    timer = startIdleTimer(ping, keepAliveMs);
    begin();
    if (transport.backlog === 0) sendControl(outbox, PING);
  };
  let timer = startIdleTimer(ping, keepAliveMs);
  return {
    item: (value, index) => (begin(), item(value, index)),
    writeRest,
    close: () => stopTimer(timer),
  };
}

/** Items are encoded as they come, so that an endless source stops at the size limit. */
function gather(call: ServerCall, { report }: ServerSettings): ItemEncoder {
  const { connection } = call.session;
  const items = new Writer();
  items.limits = connection.outbox.limits;
  let heldBytes = 0;
  const warn = (): void => report(longGathering("result", "its caller"), call.source);
  const timer = startIdleTimer(() => call.asyncContext.runInAsyncScope(warn), LONG_GATHERING_MS);
  return {
    // Each item is a block of its own, as the count is not known in advance.
    item(value, index) {
      items.enterItems(1, "result");
      call.route.method.writeResponse(items, value, index);
      items.leave();
      items.finish();
      const growth = items.position - heldBytes;
      heldBytes = items.position;
      connection.holdBytes(growth);
      return 0;
    },
    writeRest(writer) {
      writer.putRaw(items.buffer.subarray(0, items.position));
      writer.putByte(0);
    },
    close() {
      stopTimer(timer);
      connection.holdBytes(-heldBytes);
    },
  };
}
