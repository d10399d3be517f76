import type { Method } from "../../codec/method.js";
import { notExecuted, RpcError, toError } from "../../runtime/base/errors.js";
import { performance } from "../../runtime/base/platform.js";
import { waitUntil } from "../../runtime/base/waiting.js";
import { LinkChannel } from "../../runtime/client/channel.js";
import { routeTo, type Route } from "../../runtime/server/calls/routes.js";
import type { EndpointExtension } from "../add-ons.js";
import { mergeOptions, NO_OPTIONS, type CallOptions, type StubChannel } from "../call-options.js";
import type { ServiceEngine } from "../engine.js";
import { interceptedChannel } from "../interceptors/client.js";
import { endReporter } from "../interceptors/ended-call.js";
import { intercepted } from "../interceptors/server.js";
import { isSelf } from "../local.js";
import { Timers } from "../timers.js";
import { checkConfig, handlersOf, type EndpointConfig } from "./config.js";
import { withContext, type Handle } from "./context.js";
import { validated } from "./hooks.js";
import { Mailbox } from "./mailbox.js";
import { ServedBinding } from "./served-binding.js";
import { SharedLane } from "./shared-lane.js";
import { Tasks } from "./tasks.js";

/** Enough for the calls in flight to `self` to learn that it has stopped. */
const SELF_CLOSE_MS = 1000;

/** One run of an endpoint on a service, from its start to its stop. */
export class Deployment {
  readonly binding: ServedBinding;
  readonly timers = new Timers();
  readonly #engine: ServiceEngine;
  readonly #config: EndpointConfig;
  readonly #extension: EndpointExtension;
  readonly #mailbox: Mailbox | undefined;
  readonly #tasks: Tasks;
  #self: StubChannel | undefined = undefined;
  #starting: Promise<unknown> | undefined = undefined;
  #stopping: Promise<void> | undefined = undefined;

  /** Takes the id on the server. Calls are served at once, unless `start` follows. */
  constructor(engine: ServiceEngine, config: EndpointConfig, extension: EndpointExtension) {
    const { server, settings } = engine;
    const { id } = config;
    checkConfig(config);
    this.#engine = engine;
    this.#config = config;
    this.#extension = extension;
    const { protocol = config.protocol, handlers = handlersOf(config.handlers) } = extension;
    const { executor = server.core.queue.eventLoop, wrap = (next) => next, veto } = extension;
    if (config.serial)
      this.#mailbox = new Mailbox(new SharedLane(id, executor, server.core.queue.budgets));
    this.#tasks = new Tasks(protocol.methods.length);
    const interceptors = [...settings.interceptors, ...config.hooks.interceptors];
    const checked = validated(handlers.handle, config.hooks.validators);
    const handle = this.#inTurn(wrap(intercepted(checked, interceptors)));
    const onCallEnd = endReporter(interceptors, settings.report);
    this.binding = new ServedBinding(
      {
        id,
        protocol,
        hasHandler: handlers.has,
        invoke: withContext(handle, onCallEnd !== undefined),
        executor,
        lane: this.#mailbox?.lane,
        fencingToken: config.fencingToken,
        veto,
        onCallEnd,
      },
      server.counters,
    );
    server.bind(this.binding);
  }

  /** On the service's first port. Until it listens, an address that only the service can call. */
  getAddress(): string {
    const { local } = this.#engine;
    const base = local.ownAddresses[0]?.text ?? local.address;
    return `${base}/${encodeURIComponent(this.binding.id)}`;
  }

  getHostname(): string {
    return this.#engine.local.ownAddresses[0]?.host ?? "localhost";
  }

  /** If the hook fails, the endpoint is gone, and `onStop` is not run. */
  async start(onStart: () => unknown): Promise<void> {
    this.binding.state = "starting";
    try {
      await (this.#starting = this.#runHook(onStart));
      if (this.#stopping === undefined) this.binding.state = "running";
    } catch (error) {
      await this.#remove();
      throw error;
    }
  }

  /** Calls that it has taken may finish until `end`, and are then aborted. */
  stop(end: number): Promise<void> {
    return (this.#stopping ??= this.#stop(end));
  }

  /** The channel for a call to `self`. Throws where the call could not be answered. */
  selfChannel(kind: Method["kind"]): StubChannel {
    const { binding } = this;
    if (binding.state === "stopped") throw toError(binding.unavailable);
    if ((kind === "ask" || kind === "stream") && this.#mailbox?.isHeldHere) {
      const problem = `the serial endpoint "${binding.id}" would wait for itself`;
      const remedy = "call the method directly, or use a tell or runAsync";
      throw toError(notExecuted("FAILED_PRECONDITION", `${problem}: ${remedy}`));
    }
    return (this.#self ??= this.#openSelfChannel());
  }

  runAsync(task: () => unknown): void {
    this.#post("tell", task, { timeoutMs: Infinity }).catch((error: unknown) => {
      const isOvertakenByStop = this.#stopping !== undefined && error instanceof RpcError;
      const method = `${this.binding.protocol.name}.runAsync`;
      if (!isOvertakenByStop) this.#engine.settings.report(error, { method });
    });
  }

  async callAsync<T>(task: () => T, options: CallOptions): Promise<Awaited<T>> {
    return await this.#post("ask", task, options);
  }

  #post<T>(kind: Method["kind"], task: () => T, options: CallOptions): Promise<T> {
    // Tasks are no calls to the user, so they pass no interceptor.
    const channel = new LinkChannel(this.selfChannel(kind).link, mergeOptions(NO_OPTIONS, options));
    return this.#tasks.run(task, channel);
  }

  #openSelfChannel(): StubChannel {
    const { local, settings } = this.#engine;
    const { binding } = this;
    const tasks = routeTo(this.#tasks.method, withContext(this.#inTurn(handlersOf({}).handle)));
    const own: Route = { ...tasks, skipsQueueLimits: true };
    const link = local.selfLink(binding.protocol, {
      address: this.getAddress(),
      fencingToken: this.#config.fencingToken,
      routes: (name) => (name === own.method.name ? own : binding.routes(name)),
    });
    return interceptedChannel(link, settings.interceptors);
  }

  /** A serial endpoint's calls hold its mailbox while they run. */
  #inTurn(handle: Handle): Handle {
    const mailbox = this.#mailbox;
    return mailbox ? (...call) => mailbox.hold(() => handle(...call)) : handle;
  }

  async #runHook(hook: () => unknown): Promise<unknown> {
    return this.#mailbox ? this.#mailbox.hold(hook) : hook();
  }

  async #stop(end: number): Promise<void> {
    const { binding } = this;
    const { server, local } = this.#engine;
    this.timers.stop();
    if (binding.state === "starting") {
      await Promise.resolve(); // the caller may be `onStart`, which has yet to return its promise
      await this.#starting!.catch(() => {});
    }
    await waitUntil(end, local.deliver());
    if (binding.state === "stopped") return;
    binding.state = "stopping";
    // Its callers are sent away to look for it anew. Its own calls go on.
    server.dismiss(binding.unavailable, (one) => one.session?.binding === binding && !isSelf(one));
    await waitUntil(end, binding.whenIdle());
    server.core.queue.abortCalls(binding);
    const { onStop } = this.#config;
    try {
      if (onStop) await this.#runHook(onStop).finally(this.#extension.onStop);
    } finally {
      await this.#remove();
    }
  }

  async #remove(): Promise<void> {
    const { registry, core } = this.#engine.server;
    this.timers.stop();
    registry.remove(this.binding);
    core.queue.abortCalls(this.binding);
    this.#mailbox?.close();
    await this.#self?.link.close(performance.now() + SELF_CLOSE_MS);
  }
}
