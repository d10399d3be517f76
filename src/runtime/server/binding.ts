import type { Method } from "../../codec/method.js";
import type { Protocol } from "../../codec/protocol.js";
import { unqualified } from "../../codec/resolution/schema.js";
import type { Chain, IncomingCall } from "../interceptors.js";
import { notExecuted, type Failure } from "../rpc-error.js";
import { Waiters } from "../waiting.js";
import type { Crew, Lane } from "./lane.js";
import type { Account } from "./shares.js";
import { MethodStats } from "./stats.js";

/** A method, with all that running it takes. */
export interface Target {
  readonly method: Method;
  readonly chain: Chain<IncomingCall> | undefined;
  readonly stats: MethodStats;
}

export interface BindingOptions {
  readonly id?: string | undefined;
  readonly fencingToken?: bigint | undefined;
  readonly isDeposed?: (() => boolean) | undefined;
  /** One lane for all connections, where the endpoint takes one call at a time. */
  readonly mailbox?: Lane | undefined;
  readonly crew?: Crew | undefined;
  readonly chain: Chain<IncomingCall> | undefined;
}

/** An endpoint as the server sees it: a protocol and its handlers, under an id. */
export class Binding {
  readonly id: string;
  readonly protocol: Protocol;
  readonly handlers: object;
  readonly mailbox: Lane | undefined;
  readonly crew: Crew | undefined;
  /** For an elected endpoint: it may no longer lead, though it has not yet been stopped. */
  readonly isDeposed: (() => boolean) | undefined;
  /** By their names on the wire. */
  readonly targets = new Map<string, Target>();
  /** Runs the endpoint's own tasks. Only its calls to itself can reach this. */
  tasks: Target | undefined = undefined;
  /** Unless it is "running", only the endpoint's own calls are taken. Once "stopped", none start. */
  state: "starting" | "running" | "stopping" | "stopped" = "running";
  /** Calls that are queued or running. */
  callCount = 0;
  /** Over HTTP each request is a connection, so those of one caller share a lane and an account. */
  readonly httpCallers = new Map<string, { lane: Lane; account: Account; sessions: number }>();
  readonly onIdle = new Waiters();
  readonly #fencingToken: string | undefined;

  constructor(protocol: Protocol, handlers: object, options: BindingOptions) {
    const { id = defaultId(protocol), chain } = options;
    if (typeof id !== "string" || /^\.{0,2}$/.test(id)) {
      throw new TypeError(`${JSON.stringify(id)} cannot be an endpoint's id`);
    }
    if (Object(handlers) !== handlers) throw new TypeError(`${id}: handlers must be an object`);
    this.id = id;
    this.protocol = protocol;
    this.handlers = handlers;
    this.mailbox = options.mailbox;
    this.crew = options.crew;
    this.isDeposed = options.isDeposed;
    this.#fencingToken = options.fencingToken?.toString();
    for (const method of protocol.methods) {
      this.targets.set(method.name, { method, chain, stats: new MethodStats() });
    }
  }

  get unavailable(): Failure {
    const isOut = this.state !== "stopped" && this.isDeposed?.();
    const state = isOut
      ? "no longer leads"
      : this.state === "stopped"
        ? "has stopped"
        : `is ${this.state}`;
    return notExecuted("UNAVAILABLE", `the endpoint "${this.id}" ${state}`);
  }

  checkToken(token: string | undefined): Failure | undefined {
    if (token === this.#fencingToken) return undefined;
    const problem =
      this.#fencingToken === undefined
        ? "is not fenced, so it cannot check a fencing token"
        : token === undefined
          ? "is fenced: connect with its fencingToken"
          : `does not take the fencing token ${token.slice(0, 40)}`;
    return notExecuted("FAILED_PRECONDITION", `the endpoint "${this.id}" ${problem}`);
  }

  whenIdle(): Promise<void> {
    return this.callCount === 0 ? Promise.resolve() : this.onIdle.wait();
  }
}

export function defaultId(protocol: Protocol): string {
  if (!Array.isArray(protocol?.methods)) {
    throw new TypeError("expected a generated protocol, such as BankProtocol");
  }
  return unqualified(protocol.name);
}
