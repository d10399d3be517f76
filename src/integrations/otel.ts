/** `rpcgen/otel`: spans and metrics by OpenTelemetry's conventions for RPC. */
import { context, metrics, propagation, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { SpanKind, SpanStatusCode } from "@opentelemetry/api";
import type { Attributes, Context, Histogram, MeterProvider, Span } from "@opentelemetry/api";
import { parseAddress } from "../transports/address.js";
import type {
  IncomingCall,
  Interceptor,
  OutgoingCall,
} from "../service/interceptors/interceptor.js";
import { type Code, isDeliberate, RpcError, textOf } from "../runtime/base/errors.js";
import { isSource, type Source } from "../runtime/streams/pump.js";

type Side = "client" | "server";
type Next = () => Promise<unknown>;

/** How a call ended. It failed if there is an `errorType`. */
interface Ending {
  readonly code?: Code | "OK";
  readonly errorType?: string | undefined;
  readonly message?: string;
}

const SCOPE = "rpcgen";
const BUCKET_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10];
/** As for gRPC. The other codes blame the caller, so they are errors on its side only. */
const SERVER_FAULTS: readonly Code[] = [
  "UNKNOWN",
  "DEADLINE_EXCEEDED",
  "UNIMPLEMENTED",
  "INTERNAL",
  "UNAVAILABLE",
  "DATA_LOSS",
];

/**
 * Traces and times the calls that a service makes and serves, through the global providers and
 * propagator. Put it first among the `interceptors`, so that the others run within its spans.
 */
export function openTelemetry(): Interceptor {
  return { client: observeOutgoing, server: observeIncoming };
}

function observeOutgoing(call: OutgoingCall, next: Next): Promise<unknown> {
  // A stub has no address until its resolver gives one.
  const address = URL.canParse(call.address) ? parseAddress(call.address) : undefined;
  const server = address?.port
    ? { "server.address": address.host, "server.port": address.port }
    : {};
  const observation = new Observation("client", context.active(), { ...describe(call), ...server });
  // `withOptions(stub, context)` has copied what the previous hop sent.
  for (const field of propagation.fields()) delete call.metadata[field];
  propagation.inject(observation.context, call.metadata);
  return observation.follow(call.kind, next);
}

function observeIncoming(call: IncomingCall, next: Next): Promise<unknown> {
  const { metadata, peer, signal } = call.context;
  // Calls start from a queue, where the active context is that of some other call.
  const parent = propagation.extract(ROOT_CONTEXT, metadata);
  const observation = new Observation("server", parent, describe(call));
  if (peer.port) {
    const attributes = { "network.peer.address": peer.address, "network.peer.port": peer.port };
    observation.span.setAttributes(attributes);
  }
  // The call is over then, even if its handler goes on.
  const abort = (): void => observation.end(endingOf(signal.reason, "server", true));
  if (signal.aborted) abort();
  else signal.addEventListener("abort", abort);
  return observation.follow(call.kind, next);
}

function describe({ protocol, method }: IncomingCall | OutgoingCall): Attributes {
  return { "rpc.system.name": "avro", "rpc.method": `${protocol}/${method}` };
}

/** One side of one call: its span, and its point in the histogram. */
class Observation {
  readonly span: Span;
  readonly context: Context;
  readonly #side: Side;
  readonly #attributes: Attributes;
  readonly #start = performance.now();
  #hasEnded = false;

  constructor(side: Side, parent: Context, attributes: Attributes) {
    const kind = side === "client" ? SpanKind.CLIENT : SpanKind.SERVER;
    const name = attributes["rpc.method"] as string;
    this.span = trace.getTracer(SCOPE).startSpan(name, { kind, attributes }, parent);
    this.context = trace.setSpan(parent, this.span);
    this.#side = side;
    this.#attributes = attributes;
  }

  async follow(kind: IncomingCall["kind"], next: Next): Promise<unknown> {
    const result = await this.#within(next);
    if (kind === "stream" && isSource(result)) return this.#followItems(result);
    this.end({ code: "OK" });
    return result;
  }

  /** Only the first ending counts. */
  end({ code, errorType, message = "" }: Ending): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    const outcome = {
      ...(code && { "rpc.status_code": code }),
      ...(errorType && { "error.type": errorType }),
    };
    if (errorType) this.span.setStatus({ code: SpanStatusCode.ERROR, message });
    this.span.setAttributes(outcome).end();
    const seconds = (performance.now() - this.#start) / 1000;
    durations()[this.#side].record(seconds, { ...this.#attributes, ...outcome }, this.context);
  }

  async #within<T>(step: () => T): Promise<Awaited<T>> {
    try {
      return await context.with(this.context, step);
    } catch (error) {
      this.end(endingOf(error, this.#side));
      throw error;
    }
  }

  /** No generator, whose `return()` would wait behind a pending `next()`. */
  async #followItems(source: Source): Promise<AsyncIterableIterator<unknown>> {
    const iterator = await this.#within(() =>
      Symbol.asyncIterator in source ? source[Symbol.asyncIterator]() : source[Symbol.iterator](),
    );
    const items: AsyncIterableIterator<unknown> = {
      [Symbol.asyncIterator]: () => items,
      next: async () => {
        const step = await this.#within(() => iterator.next());
        if (step.done) this.end({ code: "OK" });
        return step;
      },
      return: async () => {
        // A server stops the source just before it aborts the signal, which tells why.
        queueMicrotask(() => this.end(CUT_SHORT[this.#side]));
        await context.with(this.context, () => iterator.return?.());
        return { done: true, value: undefined };
      },
    };
    return items;
  }
}

const CUT_SHORT: Record<Side, Ending> = {
  client: { code: "CANCELLED" },
  server: { code: "INTERNAL", errorType: "INTERNAL", message: "an item could not be sent" },
};

/** @param isAbortion The error is why the server gave the call up, not what its handler threw. */
function endingOf(error: unknown, side: Side, isAbortion = false): Ending {
  const message = textOf(error);
  if (!(error instanceof RpcError)) {
    return { errorType: (error instanceof Error && error.constructor.name) || "_OTHER", message };
  }
  if (side === "client") return { code: error.code, errorType: error.code, message };
  const reachesCaller = isAbortion || error.code === "DEADLINE_EXCEEDED" || isDeliberate(error);
  const code = reachesCaller ? (error as RpcError).code : "INTERNAL";
  return { code, errorType: SERVER_FAULTS.includes(code) ? code : undefined, message };
}

const histograms = new WeakMap<MeterProvider, Record<Side, Histogram>>();

/** Unlike a tracer, a meter that was taken before the SDK started would stay idle for good. */
function durations(): Record<Side, Histogram> {
  const provider = metrics.getMeterProvider();
  const create = (side: Side): Histogram =>
    provider.getMeter(SCOPE).createHistogram(`rpc.${side}.call.duration`, {
      description: `How long RPC calls take, as the ${side} sees them`,
      unit: "s",
      advice: { explicitBucketBoundaries: BUCKET_SECONDS },
    });
  if (!histograms.has(provider)) {
    histograms.set(provider, { client: create("client"), server: create("server") });
  }
  return histograms.get(provider)!;
}
