import { isReservedKey, MAX_METADATA_ENTRIES, NO_METADATA } from "../codec/metadata.js";
import type { Metadata } from "../codec/metadata.js";
import type { Protocol } from "../codec/protocol.js";
import { channelOf, type Channel, type RpcGateway } from "../codec/stub.js";
import { isObject } from "../codec/values.js";
import type { CallSettings } from "../runtime/client/call.js";
import type { Link } from "../runtime/client/link.js";
import { checkNames } from "./options.js";

export const NO_OPTIONS: CallSettings = {
  timeoutMs: undefined,
  deadline: undefined,
  signals: [],
  metadata: NO_METADATA,
};

/** A handler's `CallContext` is one, so `withOptions(stub, context)` passes a call's options on. */
export interface CallOptions {
  /** For each call, from when it is made. `Infinity` for none. */
  readonly timeoutMs?: number | undefined;
  /** A time, comparable with `Date.now()`. It takes the place of the service's timeout. */
  readonly deadline?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Reaches the handler's `context.metadata`. */
  readonly metadata?: Metadata | undefined;
}

const NAMES = ["timeoutMs", "deadline", "signal", "metadata"];

/** A view of a view keeps the earlier deadline, both signals, and the metadata of both. */
export function mergeOptions(base: CallSettings, options: CallOptions): CallSettings {
  // A handler's context has more members than these.
  if (!("peer" in Object(options))) checkNames(options, NAMES, "a call");
  const { timeoutMs = base.timeoutMs, deadline, signal, metadata } = options;
  checkIsNumber(timeoutMs, "timeoutMs");
  checkIsNumber(deadline, "deadline");
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    throw new TypeError("signal must be an AbortSignal");
  }
  if (metadata) checkIsRecord(metadata, "metadata");
  return {
    timeoutMs,
    deadline:
      deadline === undefined ? base.deadline : Math.min(deadline, base.deadline ?? Infinity),
    signals: signal ? withSignal(base.signals, signal) : base.signals,
    metadata: metadata
      ? checkMetadata(
          base.metadata === NO_METADATA ? metadata : { ...base.metadata, ...metadata },
          "metadata",
        )
      : base.metadata,
  };
}

function withSignal(signals: readonly AbortSignal[], signal: AbortSignal): AbortSignal[] {
  return signals.length === 0 ? [signal] : [...signals, signal];
}

/** The channel of any stub that the runtime makes. */
export interface StubChannel extends Channel {
  readonly protocol: Protocol;
  readonly link: Link;
  /** A view whose calls have other settings. */
  with(change: (base: CallSettings) => CallSettings): StubChannel;
}

export function stubChannelOf(stub: RpcGateway): StubChannel {
  return channelOf(stub) as StubChannel;
}

/** A view of a stub whose calls have these options. It shares the stub's connection. */
export function withOptions<Stub extends RpcGateway>(stub: Stub, options: CallOptions): Stub {
  const channel = stubChannelOf(stub).with((base) => mergeOptions(base, options));
  return channel.protocol.createStub(channel) as Stub;
}

/** Returns a copy, or throws a `TypeError` that says what is wrong with the user's `name` option. */
export function checkMetadata(metadata: Metadata, name: string): Metadata {
  checkIsRecord(metadata, name);
  const copy: Record<string, string> = { ...metadata };
  let count = 0;
  for (const key of Object.keys(copy)) {
    const value: unknown = copy[key];
    if (value === undefined) delete copy[key];
    else if (isReservedKey(key)) throw new TypeError(`${name}: the key "${key}" is reserved`);
    else if (typeof value !== "string") throw new TypeError(`${name}: "${key}" is not a string`);
    else count++;
  }
  if (count > MAX_METADATA_ENTRIES / 2) {
    throw new TypeError(`${name}: more than ${MAX_METADATA_ENTRIES / 2} entries`);
  }
  return count > 0 ? copy : NO_METADATA;
}

function checkIsNumber(value: unknown, name: string): void {
  if (value === undefined || (typeof value === "number" && !Number.isNaN(value))) return;
  throw new TypeError(`${name} must be a number, not ${String(value)}`);
}

/** Spreading a `Map`, `Headers`, a promise or a string would send nothing, or nonsense. */
function checkIsRecord(value: unknown, name: string): void {
  if (isObject(value) && !(Symbol.iterator in value)) return;
  throw new TypeError(`${name} must be an object of strings`);
}
