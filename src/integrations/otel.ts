/** `rpcgen/otel`: spans and metrics by OpenTelemetry's conventions for RPC. */
import { context, metrics, propagation, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { SpanKind, SpanStatusCode } from "@opentelemetry/api";
import type { Attributes, Context, Histogram, MeterProvider, Span } from "@opentelemetry/api";
import type { CallContext } from "../codec/method.js";
import { parseAddress, type Address } from "../transports/address.js";
import type {
  EndedCall,
  IncomingCall,
  Interceptor,
  OutgoingCall,
} from "../service/interceptors/interceptor.js";
import { type Code, RpcError, textOf } from "../runtime/base/errors.js";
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
  return { client: observeOutgoing, server: observeIncoming, onEnd: endIncoming };
}

function observeOutgoing(call: OutgoingCall, next: Next): Promise<unknown> {
  const attributes = describe(call);
  const server = serverAt(call.address);
  if (server?.port) {
    attributes["server.address"] = server.host;
    attributes["server.port"] = server.port;
  }
  const observation = new Observation("client", context.active(), attributes);
  // `withOptions(stub, context)` has copied what the previous hop sent.
  for (const field of propagation.fields()) delete call.metadata[field];
  propagation.inject(observation.context, call.metadata);
  return observation.follow(call.kind, next);
}

const MAX_KNOWN_SERVERS = 1000;
const knownServers = new Map<string, Address | undefined>();

/** `undefined` for a stub whose resolver has not yet given an address. */
function serverAt(address: string): Address | undefined {
  if (!knownServers.has(address)) {
    if (knownServers.size >= MAX_KNOWN_SERVERS) knownServers.clear();
    knownServers.set(address, URL.canParse(address) ? parseAddress(address) : undefined);
  }
  return knownServers.get(address);
}

const incoming = new WeakMap<CallContext, Observation>();

/** The call's stream runs in the span too, as the service keeps the async context of `next`. */
function observeIncoming(call: IncomingCall, next: Next): Promise<unknown> {
  const observation = beginIncoming(call, performance.now());
  incoming.set(call.context, observation);
  return context.with(observation.context, next);
}

/** A call that was refused before the interceptors gets its span now. */
function endIncoming(call: EndedCall): void {
  const { code, error, queueMs, handlingMs } = call;
  const start = performance.now() - queueMs - handlingMs;
  const observation = incoming.get(call.context) ?? beginIncoming(call, start);
  if (code === "OK") return observation.end({ code });
  const message = textOf(error);
  if (code === "DECLARED_ERROR") return observation.end({ errorType: typeOf(error), message });
  const errorType = error instanceof RpcError ? code : typeOf(error);
  observation.end({
    code,
    errorType: SERVER_FAULTS.includes(code) ? errorType : undefined,
    message,
  });
}

function beginIncoming(call: IncomingCall | EndedCall, start: number): Observation {
  const { metadata, peer } = call.context;
  const parent = propagation.extract(ROOT_CONTEXT, metadata);
  const attributes = describe(call);
  // A caller can make names up, and each would be a series of its own.
  if ("code" in call && call.code === "UNIMPLEMENTED") attributes["rpc.method"] = "_OTHER";
  const observation = new Observation("server", parent, attributes, start);
  if (peer.port) {
    const attributes = { "network.peer.address": peer.address, "network.peer.port": peer.port };
    observation.span.setAttributes(attributes);
  }
  return observation;
}

function describe({ protocol, method }: Pick<OutgoingCall, "protocol" | "method">): Attributes {
  return { "rpc.system.name": "avro", "rpc.method": `${protocol}/${method}` };
}

/** One side of one call: its span, and its point in the histogram. */
class Observation {
  readonly span: Span;
  readonly context: Context;
  readonly #side: Side;
  readonly #attributes: Attributes;
  readonly #start: number;
  #hasEnded = false;

  constructor(side: Side, parent: Context, attributes: Attributes, start = performance.now()) {
    const kind = side === "client" ? SpanKind.CLIENT : SpanKind.SERVER;
    const name = attributes["rpc.method"] as string;
    this.span = trace
      .getTracer(SCOPE)
      .startSpan(name, { kind, attributes, startTime: start }, parent);
    this.#start = start;
    this.context = trace.setSpan(parent, this.span);
    this.#side = side;
    this.#attributes = attributes;
  }

  /** For a client, which hears of a call's end from the call itself. */
  async follow(kind: OutgoingCall["kind"], next: Next): Promise<unknown> {
    const result = await this.#within(next);
    if (kind === "stream" && isSource(result)) return this.#followItems(result);
    this.end({ code: "OK" });
    return result;
  }

  /** Only the first ending counts. */
  end({ code, errorType, message = "" }: Ending): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    const outcome: Attributes = {};
    if (code) outcome["rpc.status_code"] = code;
    if (errorType) outcome["error.type"] = errorType;
    if (errorType) this.span.setStatus({ code: SpanStatusCode.ERROR, message });
    this.span.setAttributes(outcome).end();
    const seconds = (performance.now() - this.#start) / 1000;
    const attributes = Object.assign({}, this.#attributes, outcome); // several times faster than a spread
    durations()[this.#side].record(seconds, attributes, this.context);
  }

  async #within<T>(step: () => T): Promise<Awaited<T>> {
    try {
      return await context.with(this.context, step);
    } catch (error) {
      this.end(clientEnding(error));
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
        this.end({ code: "CANCELLED" });
        await context.with(this.context, () => iterator.return?.());
        return { done: true, value: undefined };
      },
    };
    return items;
  }
}

function clientEnding(error: unknown): Ending {
  const message = textOf(error);
  if (error instanceof RpcError) return { code: error.code, errorType: error.code, message };
  return { errorType: typeOf(error), message };
}

function typeOf(error: unknown): string {
  return (error instanceof Error && error.constructor.name) || "_OTHER";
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
