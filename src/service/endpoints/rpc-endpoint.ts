import type { Protocol } from "../../codec/protocol.js";
import { checkToken } from "../../features/fencing/fencing.js";
import { notExecuted, toError } from "../../runtime/base/errors.js";
import type { CallOptions } from "../call-options.js";
import { checkNames } from "../options.js";
import type { ScheduledTask } from "../timers.js";
import { defaultId, type EndpointConfig } from "./config.js";
import type { Deployment } from "./deployment.js";
import { checkHooks, HOOK_NAMES, type EndpointHooks, type ServeOptions } from "./hooks.js";
import { SelfChannel } from "./self-channel.js";

export interface EndpointOptions<Handlers = unknown> extends ServeOptions<Handlers> {
  /** Holds the mailbox until a handler, task or hook has settled, not only up to its first `await`. */
  readonly serial?: boolean | undefined;
}

type HandlersOf<P> = P extends Protocol<unknown, infer Handlers> ? Handlers : never;
type ClientOf<P> = P extends Protocol<infer Client> ? Client : never;

/** The key by which a service starts an endpoint. A symbol takes no method name from users. */
export const DEPLOY = Symbol("rpcgen.deploy");

declare const protocolType: unique symbol;

/**
 * Flink's endpoint. A subclass has the protocol's handlers as methods. They and its tasks start in
 * order, and each runs alone up to its first `await`.
 */
export class RpcEndpoint<P extends Protocol> {
  /** Only a type, by which `start` checks the handlers. */
  declare readonly [protocolType]: P;
  /** A stub for this endpoint. Its calls go through the mailbox, and use no socket. */
  readonly self: ClientOf<P>;
  readonly #config: EndpointConfig;
  #lastRun: Deployment | undefined = undefined;

  constructor(protocol: P, options: EndpointOptions<HandlersOf<P>> = {}) {
    const isFenced = this instanceof FencedRpcEndpoint;
    checkNames(
      options,
      ["id", "serial", ...HOOK_NAMES, ...(isFenced ? ["fencingToken"] : [])],
      "RpcEndpoint",
    );
    const { id = defaultId(protocol), serial } = options;
    const fencingToken = isFenced ? checkToken(Reflect.get(options, "fencingToken")) : undefined;
    const hooks = checkHooks(protocol, options as EndpointHooks<never>);
    const onStop = (): unknown => this.onStop();
    this.#config = { protocol, handlers: this, id, hooks, serial, fencingToken, onStop };
    const channel = new SelfChannel(protocol, this, (kind) => this.#deployment.selfChannel(kind));
    this.self = protocol.createStub(channel) as ClientOf<P>;
  }

  get #deployment(): Deployment {
    if (this.#lastRun !== undefined) return this.#lastRun;
    const problem = `the endpoint "${this.#config.id}" has not been started: await service.start(it)`;
    throw toError(notExecuted("UNAVAILABLE", problem));
  }

  /** @internal */
  [DEPLOY](deploy: (config: EndpointConfig) => Deployment): Deployment {
    if (this.#lastRun !== undefined && this.#lastRun.binding.state !== "stopped") {
      throw new Error(`the endpoint "${this.#config.id}" has been started already`);
    }
    return (this.#lastRun = deploy(this.#config));
  }

  /** Runs before any call from outside. If it fails, so does `start`. */
  onStart(): void | Promise<void> {}

  /** Runs once calls have finished or been aborted. If it fails, so does `stop`. */
  onStop(): void | Promise<void> {}

  getAddress(): string {
    return this.#deployment.getAddress();
  }

  getHostname(): string {
    return this.#deployment.getHostname();
  }

  /** Puts a task in the mailbox. What it throws goes to `onError`. */
  runAsync(task: () => unknown): void {
    this.#deployment.runAsync(task);
  }

  /** Puts a task in the mailbox, and gives its result. It has an ask's timeout. */
  async callAsync<T>(
    task: () => T,
    options: Omit<CallOptions, "metadata"> = {},
  ): Promise<Awaited<T>> {
    return await this.#deployment.callAsync(task, options);
  }

  /** `runAsync` after a delay, unless the endpoint has begun to stop by then. */
  scheduleRunAsync(task: () => unknown, delayMs: number): ScheduledTask {
    const deployment = this.#deployment;
    return deployment.timers.schedule(() => deployment.runAsync(task), delayMs);
  }
}

/** An endpoint that only callers with its token can reach. */
export class FencedRpcEndpoint<P extends Protocol> extends RpcEndpoint<P> {
  readonly fencingToken: bigint;

  constructor(
    protocol: P,
    options: EndpointOptions<HandlersOf<P>> & { readonly fencingToken: bigint },
  ) {
    super(protocol, options);
    this.fencingToken = options.fencingToken;
  }
}
