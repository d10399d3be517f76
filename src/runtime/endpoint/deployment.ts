import type { Method } from "../../codec/method.js";
import type { Protocol } from "../../codec/protocol.js";
import { NO_OPTIONS, type CallOptions } from "../client/call-options.js";
import { createChannel, LinkChannel, type StubChannel } from "../client/channel.js";
import type { Link } from "../client/link.js";
import { closeLink } from "../client/links.js";
import { performance } from "../platform.js";
import type { Dialer } from "../dialer.js";
import { chainOf } from "../interceptors.js";
import { report } from "../report.js";
import { notExecuted, RpcError, toError } from "../rpc-error.js";
import { Binding } from "../server/binding.js";
import type { Crew } from "../server/lane.js";
import type { Server } from "../server/server.js";
import { MethodStats } from "../server/stats.js";
import { Timers } from "../timers.js";
import { waitUntil } from "../waiting.js";
import { Mailbox } from "./mailbox.js";
import { Tasks } from "./tasks.js";

export interface Blueprint {
  readonly protocol: Protocol;
  readonly handlers: object;
  readonly id: string;
  readonly serial?: boolean | undefined;
  readonly fencingToken?: bigint | undefined;
  readonly crew?: Crew;
  readonly isDeposed?: () => boolean;
  readonly onStop?: () => unknown;
}

/** One run of an endpoint on a service, from its start to its stop. */
export class Deployment {
  readonly binding: Binding;
  readonly timers = new Timers();
  readonly #server: Server;
  readonly #dialer: Dialer;
  readonly #blueprint: Blueprint;
  readonly #mailbox: Mailbox | undefined;
  readonly #tasks: Tasks;
  #self: { link: Link; channel: StubChannel } | undefined = undefined;
  #starting: Promise<unknown> | undefined = undefined;
  #stopping: Promise<void> | undefined = undefined;

  /** Takes the id on the server. Calls are served at once, unless `start` follows. */
  constructor(server: Server, dialer: Dialer, blueprint: Blueprint) {
    const { protocol, handlers, id, serial, fencingToken, crew } = blueprint;
    const mailbox = serial ? new Mailbox(server, id) : undefined;
    const intercepts = server.settings.interceptors.map((interceptor) => interceptor.server);
    const chain = chainOf([mailbox?.intercept, crew?.intercept, ...intercepts]);
    this.#server = server;
    this.#dialer = dialer;
    this.#blueprint = blueprint;
    this.#mailbox = mailbox;
    this.#tasks = new Tasks(protocol.methods.length);
    this.binding = new Binding(protocol, handlers, {
      id,
      fencingToken,
      isDeposed: blueprint.isDeposed,
      chain,
      crew,
      mailbox: mailbox?.lane,
    });
    const { method } = this.#tasks;
    this.binding.tasks = { method, chain: chainOf([mailbox?.intercept]), stats: new MethodStats() };
    server.bind(this.binding);
  }

  /** On the service's first port. Until it listens, an address that only the service can call. */
  getAddress(): string {
    const base = this.#dialer.ownAddresses[0]?.text ?? this.#dialer.localAddress;
    return `${base}/${encodeURIComponent(this.binding.id)}`;
  }

  getHostname(): string {
    return this.#dialer.ownAddresses[0]?.host ?? "localhost";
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
    if (this.#self === undefined) {
      const link = this.#dialer.selfLink(binding.protocol, this.getAddress(), this.#blueprint);
      this.#self = { link, channel: createChannel(link) };
    }
    return this.#self.channel;
  }

  runAsync(task: () => unknown): void {
    this.#post("tell", task, { timeoutMs: Infinity }).catch((error: unknown) => {
      const isOvertakenByStop = this.#stopping !== undefined && error instanceof RpcError;
      const method = `${this.binding.protocol.name}.runAsync`;
      if (!isOvertakenByStop) report(this.#server.settings, error, { method });
    });
  }

  async callAsync<T>(task: () => T, options: CallOptions): Promise<Awaited<T>> {
    return await this.#post("ask", task, options);
  }

  #post<T>(kind: Method["kind"], task: () => T, options: CallOptions): Promise<T> {
    // Tasks are no calls to the user, so they pass no interceptor.
    const channel = new LinkChannel(this.selfChannel(kind).link, NO_OPTIONS).with(options);
    return this.#tasks.run(task, (method, args) => channel.ask(method, args));
  }

  async #runHook(hook: () => unknown): Promise<unknown> {
    return this.#mailbox ? this.#mailbox.hold(hook) : hook();
  }

  async #stop(end: number): Promise<void> {
    const { binding } = this;
    this.timers.stop();
    if (binding.state === "starting") await this.#starting!.catch(() => {});
    await waitUntil(end, this.#dialer.deliverLocal());
    if (binding.state === "stopped") return;
    binding.state = "stopping";
    this.#server.dismiss(binding);
    await waitUntil(end, binding.whenIdle());
    this.#server.abortCalls(binding);
    try {
      if (this.#blueprint.onStop) await this.#runHook(this.#blueprint.onStop);
    } finally {
      await this.#remove();
    }
  }

  async #remove(): Promise<void> {
    this.timers.stop();
    this.#server.bindings.remove(this.binding);
    this.#server.abortCalls(this.binding);
    this.#mailbox?.close();
    if (this.#self !== undefined)
      await closeLink(this.#self.link, performance.now() + SELF_CLOSE_MS);
  }
}

/** Enough for the calls in flight to `self` to learn that it has stopped. */
const SELF_CLOSE_MS = 1000;
