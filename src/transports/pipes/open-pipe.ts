/** Pipes that the user has opened, and gives to `accept` or `connect`. */
import { describeValue } from "../../codec/describe.js";
import type { Pipe } from "../../runtime/transport/pipe.js";
import type { Timeouts } from "../../runtime/transport/watchdog.js";
import type { Traffic } from "../origin.js";
import { PortPipe, type Port } from "./port-pipe.js";
import type { OpenPipe, PipeOptions } from "./types.js";
import { ORIGIN_REFUSED, WebSocketPipe, type AnyWebSocket } from "./websocket-pipe.js";

/** Returns `undefined` for a kind of object that it does not know. */
export type WrapPipe = (given: object, traffic?: Traffic) => Pipe | undefined;

const taken = new WeakSet<object>();

export const wrapMessagePipe: WrapPipe = (given, traffic) => {
  if (isWebSocket(given)) return new WebSocketPipe(given, traffic);
  const isPort = "postMessage" in given && ("addEventListener" in given || "on" in given);
  // A window's messages come from any page, and go to any.
  return isPort && !("document" in given) ? new PortPipe(given as Port, traffic) : undefined;
};

/** What `connect` is given is a pipe, unless it is an address, a list of them or a resolver. */
export function isPipeLike(given: unknown): given is OpenPipe {
  return typeof given === "object" && given !== null && !Array.isArray(given) && !("href" in given);
}

/** Throws a `TypeError` for what cannot be used, or is in use. */
export function takePipe(
  given: unknown,
  options: PipeOptions,
  wrap: (given: object) => Pipe | undefined,
): Pipe {
  const { request, dialled } = options;
  const pipe = Object(given) === given ? wrap(given as object) : undefined;
  if (pipe === undefined) {
    throw new TypeError(
      `expected a WebSocket, a MessagePort, a Worker or a Duplex, got ${describeValue(given)}`,
    );
  }
  if (request !== undefined && typeof request?.headers !== "object") {
    throw new TypeError("request must be an IncomingMessage or a Request");
  }
  if (pipe instanceof WebSocketPipe && request === undefined && dialled !== true) {
    throw new TypeError(
      "a WebSocket needs { request }, or { dialled: true } if this side dialled it",
    );
  }
  if (taken.has(given as object)) throw new TypeError("a pipe takes one accept or one connect");
  taken.add(given as object);
  return pipe;
}

/** Closes a pipe whose page may not use it. */
export function refuseOrigin(given: object, pipe: Pipe): void {
  if (!isWebSocket(given)) return pipe.destroy();
  // Without a listener, `ws` would throw the error of a bad frame.
  given.addEventListener("error", () => {});
  given.close(ORIGIN_REFUSED);
}

/**
 * A pipe that cannot be dialled again must outlast a slow start. Only one that a stranger has
 * opened keeps the time limit of its handshake.
 */
export function timeoutsFor(pipe: Pipe, { request }: PipeOptions, settings: Timeouts): Timeouts {
  const { handshakeTimeoutMs, idleTimeoutMs, keepAliveMs, stallTimeoutMs } = settings;
  return {
    handshakeTimeoutMs: request ? handshakeTimeoutMs : Infinity,
    idleTimeoutMs,
    // A thread that computes answers no ping.
    keepAliveMs: pipe instanceof PortPipe ? Infinity : keepAliveMs,
    stallTimeoutMs,
  };
}

function isWebSocket(given: object): given is AnyWebSocket {
  return "send" in given && "readyState" in given && "addEventListener" in given;
}
