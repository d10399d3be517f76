import { checkNames } from "../options.js";
import { checkIsRecord, checkMetadata, NO_METADATA, type Metadata } from "../wire/metadata.js";

/** A handler's `CallContext` is one, so `withOptions(stub, context)` passes a call's terms on. */
export interface CallOptions {
  /** For each call, from when it is made. `Infinity` for none. */
  readonly timeoutMs?: number | undefined;
  /** A time, comparable with `Date.now()`. It takes the place of the service's timeout. */
  readonly deadline?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Reaches the handler's `context.metadata`. */
  readonly metadata?: Metadata | undefined;
}

export interface CallSettings {
  readonly timeoutMs: number | undefined;
  readonly deadline: number | undefined;
  /** Not joined by `AbortSignal.any`, which holds its sources weakly and leaks on a lasting one. */
  readonly signals: readonly AbortSignal[];
  readonly metadata: Metadata;
}

export const NO_OPTIONS: CallSettings = {
  timeoutMs: undefined,
  deadline: undefined,
  signals: [],
  metadata: NO_METADATA,
};

const NAMES = ["timeoutMs", "deadline", "signal", "metadata"];

/** A view of a view keeps the earlier deadline, both signals, and the metadata of both. */
export function mergeOptions(base: CallSettings, options: CallOptions): CallSettings {
  // A handler's context has more members than these.
  if (!("peer" in Object(options))) checkNames(options, NAMES, "a call");
  const { timeoutMs = base.timeoutMs, deadline, signal, metadata } = options;
  for (const [name, value] of Object.entries({ timeoutMs, deadline })) {
    if (value !== undefined && (typeof value !== "number" || Number.isNaN(value))) {
      throw new TypeError(`${name} must be a number, not ${String(value)}`);
    }
  }
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    throw new TypeError("signal must be an AbortSignal");
  }
  if (metadata) checkIsRecord(metadata, "metadata");
  return {
    timeoutMs,
    deadline:
      deadline === undefined ? base.deadline : Math.min(deadline, base.deadline ?? Infinity),
    signals: signal ? [...base.signals, signal] : base.signals,
    metadata: metadata
      ? checkMetadata({ ...base.metadata, ...metadata }, "metadata")
      : base.metadata,
  };
}
