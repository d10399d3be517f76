import { unqualified } from "../codec/resolution/schema.js";
import { RetryCache } from "../features/at-most-once/retry-cache.js";
import { Authenticator } from "../features/authentication/authenticator.js";
import { CallerProtocols, type CallerProtocol } from "../features/evolution/caller-protocols.js";
import { FairScheduler } from "../features/fair-queue/fair-scheduler.js";
import { fencingGuard } from "../features/fencing/fencing.js";
import { plainItemEncoder } from "../features/plain-streams/server.js";
import {
  CLOSING,
  codecFailure,
  notExecuted,
  toError,
  type Failure,
} from "../runtime/base/errors.js";
import { Binding } from "../runtime/server/calls/binding.js";
import type { ServerCall } from "../runtime/server/calls/call.js";
import type { ServerConnection } from "../runtime/server/calls/connection.js";
import { RoundRobin } from "../runtime/server/calls/event-loop.js";
import type { Hello, Router } from "../runtime/server/calls/handshake.js";
import type { Scheduler } from "../runtime/server/calls/lane.js";
import type { ItemEncoder, SessionParts } from "../runtime/server/calls/session.js";
import { createServer, type Server } from "../runtime/server/server.js";
import { readCallHeader } from "../runtime/wire/envelope.js";
import type { Accept, Arrival, Preset } from "../transports/origin.js";
import { Registry } from "./endpoints/registry.js";
import type { ServedBinding } from "./endpoints/served-binding.js";
import { isLocal, isSelf, type LocalArrival } from "./local.js";
import type { ServiceSettings } from "./settings.js";
import { Counters, type Stats } from "./stats.js";

/** A service's server side: the core's pipeline with the features, and the routing of its callers. */
export class ServiceServer {
  readonly core: Server;
  readonly registry = new Registry();
  readonly counters = new Counters();
  isDraining = false;
  readonly #settings: ServiceSettings;
  readonly #protocols: CallerProtocols;
  readonly #retryCache: RetryCache | undefined;
  readonly #authenticator: Authenticator | undefined;
  readonly #router: Router = {
    route: (hello) => this.#route(hello),
    onRefused: (hello, refusal) => this.#onRefused(hello, refusal),
  };

  constructor(settings: ServiceSettings) {
    const { retryCacheBytes, authenticate } = (this.#settings = settings);
    const { queue, responder } = (this.core = createServer(settings, this.createScheduler()));
    this.#protocols = new CallerProtocols(
      (key) => this.registry.withHash(key)?.protocol,
      queue.budgets,
    );
    if (retryCacheBytes > 0) this.#retryCache = new RetryCache(retryCacheBytes, responder);
    if (authenticate) this.#authenticator = new Authenticator(authenticate, settings);
  }

  createScheduler(): Scheduler {
    return this.#settings.fairQueue ? new FairScheduler() : new RoundRobin();
  }

  readonly accept: Accept = (pipe, arrival: Arrival & Partial<LocalArrival>) => {
    // An endpoint's calls to itself need no credentials.
    const authenticator = arrival.selfRoutes ? undefined : this.#authenticator;
    const [router, gate] = authenticator?.protect(this.#router, arrival) ?? [this.#router];
    this.core.listener.accept(pipe, arrival, router, gate);
  };

  /** Also disconnects clients that fell back to another endpoint because this one did not exist yet. */
  bind(binding: ServedBinding): void {
    this.registry.add(binding);
    const isNamed = (name: string): boolean =>
      unqualified(name) === unqualified(binding.protocol.name);
    this.dismiss(
      notExecuted("UNAVAILABLE", `the endpoint "${binding.id}" has started`),
      ({ session }) => {
        if (session === undefined || session.capabilities.endpoint !== undefined) return false;
        const { name } = session.shared as CallerProtocol;
        return isNamed(name) && !isNamed(session.binding.protocol.name);
      },
    );
  }

  /** Has these connections close once their calls are answered, so that their callers dial again. */
  dismiss(reason: Failure, isChosen: (connection: ServerConnection) => boolean): void {
    for (const connection of this.core.listener.connections.toArray()) {
      if (isChosen(connection)) connection.drain(reason);
    }
  }

  /** Takes no more calls, except local ones. */
  beginDrain(): void {
    this.isDraining = true;
    this.dismiss(CLOSING, (connection) => !isLocal(connection));
  }

  stats(connections: number): Stats {
    const { budgets, runningCalls } = this.core.queue;
    const methods = this.registry.all.flatMap(({ id, protocol, stats }) =>
      protocol.methods.map(({ name, index }) => [`${id}.${name}`, { ...stats[index]! }] as const),
    );
    return {
      queueLength: budgets.queuedCalls,
      runningCalls,
      connections,
      bufferedBytes: budgets.bufferedBytes,
      retryCacheBytes: this.#retryCache?.bytes ?? 0,
      ...this.counters,
      methods: Object.fromEntries(methods),
    };
  }

  #route(hello: Hello): ReturnType<Router["route"]> {
    const { connection, request } = hello;
    if (this.isDraining && !isLocal(connection)) return CLOSING;
    const { segment, preset } = connection.info as Arrival;
    if (preset && "code" in preset) return preset;
    if (preset && preset.binding.state !== "running") return preset.binding.unavailable;
    let protocol: CallerProtocol | undefined;
    try {
      protocol = this.#protocols.find(request);
    } catch (cause) {
      const failure = codecFailure(cause, "INVALID_ARGUMENT", "not-executed");
      return { ...failure, message: `cannot read the caller's protocol: ${failure.message}` };
    }
    const { registry } = this;
    const id =
      request.capabilities.endpoint ?? (segment && registry.has(segment) ? segment : undefined);
    const candidates =
      (id ?? protocol) ? [] : registry.forUnknown(request.serverKey, peekMethod(hello));
    const binding =
      id === undefined
        ? (candidates[0] ?? registry.forProtocol(protocol?.name ?? ""))
        : registry.withId(id);
    if (!(binding instanceof Binding)) return binding;
    if (binding.state !== "running" && !isSelf(connection)) return binding.unavailable;
    if (protocol === undefined) {
      // Java and Python fail on a NONE that lacks the text. avsc fails on the text of a wrong protocol.
      const mayBeWrong = candidates.some((other) => other.protocol !== binding.protocol);
      return { show: mayBeWrong && isAvsc(hello) ? undefined : binding.protocol };
    }
    const open = (): SessionParts => this.#open(hello, binding, protocol);
    return { binding, capabilities: this.#retryCache?.capabilities, open };
  }

  #open(hello: Hello, binding: ServedBinding, protocol: CallerProtocol): SessionParts {
    const fencing = fencingGuard(binding.id, binding.options.fencingToken, hello);
    const guards = [fencing, this.#retryCache].filter((guard) => guard !== undefined);
    const { selfRoutes, preset } = hello.connection.info as Partial<LocalArrival>;
    const routes =
      selfRoutes ?? (preset as Preset | undefined)?.routes ?? protocol.routesTo(binding);
    const { lane, isLaneShared, account, leave } = binding.join(hello, this.core.queue.budgets);
    protocol.countSession(1);
    const onEnd = (): void => (protocol.countSession(-1), leave());
    return {
      lane,
      isLaneShared,
      account,
      binding,
      routes,
      guards,
      shared: protocol,
      plainItemEncoder: this.#plainItemEncoder,
      onEnd,
    };
  }

  readonly #plainItemEncoder = (call: ServerCall): ItemEncoder =>
    plainItemEncoder(call, this.#settings);

  #onRefused(hello: Hello, refusal: Failure): void {
    const { connection, request } = hello;
    this.counters.refusedConnections++;
    // A foreign client ignores the reply to a one-way call, so nobody else would know.
    const method = request.capabilities.features === 0 && this.registry.findTell(peekMethod(hello));
    const { peer } = connection;
    if (method)
      connection.runInContext(() => this.#settings.report(toError(refusal), { method, peer }));
  }
}

/** avsc opens with a ping. So may Java, but with metadata, and never at serial 0. */
function isAvsc(hello: Hello): boolean {
  const { connection, request, serial } = hello;
  if (request.capabilities.features !== 0 || peekMethod(hello) !== "") return false;
  return connection.info.isPersistent ? serial === 0 : !request.hasMetadata;
}

/** The method that rides on the handshake. "" for a ping, and where no call can be read. */
function peekMethod({ call }: Hello): string {
  const { position } = call;
  try {
    return readCallHeader(call).name;
  } catch {
    return "";
  } finally {
    call.position = position;
  }
}
