/** What passes between the service and a handler thread. Values pass as Avro bytes only. */
import type { MessagePort } from "node:worker_threads";
import type { Limits } from "../../codec/limits.js";
import type { CallContext } from "../../codec/method.js";
import type { Failure } from "../../runtime/base/errors.js";
import type { ThrownCopy } from "./thrown.js";

/** Under the key `rpcgen` of a thread's `workerData`. */
export interface Setup {
  readonly limits: Limits;
  /** Carries `Cancel`s. A port of their own can be read in the middle of a handler. */
  readonly cancels: MessagePort;
  /** The memory of an `Activity`. */
  readonly cells: Float64Array;
  /** Whether the thread may have several calls at once. */
  readonly isShared: boolean;
}

export interface Cancel {
  readonly id: number;
  readonly failure: Failure;
}

export interface Request extends Omit<CallContext, "signal" | "responseHeaders"> {
  readonly isHttp: boolean;
  readonly kind: "call";
  /** It grows by one with each call. */
  readonly id: number;
  /** The method's index. */
  readonly method: number;
  readonly bytes: Uint8Array;
}

type ItemMessage = { readonly id: number } & (
  | { readonly kind: "item"; readonly bytes: Uint8Array }
  | { readonly kind: "credit"; readonly credit: number }
);

export type ToRun =
  ItemMessage | { readonly kind: "uploadEnd"; readonly id: number; readonly thrown?: ThrownCopy };

export type ToThread = Request | ToRun | { readonly kind: "ping" };

/** How a call ended. There is one for each, also after a `Cancel`. */
export type Ending =
  | { readonly kind: "result"; readonly bytes: Uint8Array }
  | { readonly kind: "streamEnd" }
  | { readonly kind: "declared"; readonly index: number; readonly bytes: Uint8Array }
  | { readonly kind: ThrowKind; readonly thrown: ThrownCopy };

/** "refused" is a throw by an interceptor or a schema, before the handler was called. */
export type ThrowKind = "threw" | "refused" | "badRequest" | "badValue";

export interface Ready {
  readonly kind: "ready";
  /** Of the protocol that the module has. */
  readonly text: string;
  /** The methods that have a handler. */
  readonly keys: readonly string[];
}

export type FromThread =
  | Ready
  | ItemMessage
  | ({ readonly id: number } & (
      | Ending
      | { readonly kind: "uploadStop" }
      | { readonly kind: "headers"; readonly headers: [string, string][] }
    ));

export type Port = Pick<MessagePort, "postMessage">;

/** Below this, a copy costs less than a move. */
const MIN_MOVED_BYTES = 4096;

/** A message's `bytes` must have their memory to themselves, as it may be moved. */
export function post(port: Port, message: ToThread | FromThread): void {
  const isMoved = "bytes" in message && message.bytes.length >= MIN_MOVED_BYTES;
  port.postMessage(message, isMoved ? [message.bytes.buffer as ArrayBuffer] : undefined);
}
