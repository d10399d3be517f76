import type { Method } from "./method.js";

/** An interface that extends this one is a protocol. */
export interface RpcGateway {
  /** The address that the stub calls. */
  getAddress(): string;
  getHostname(): string;
}

/** Carries a stub's calls. The runtime supplies it. */
export interface Channel extends RpcGateway {
  ask(method: Method, args: unknown[]): Promise<unknown>;
  tell(method: Method, args: unknown[]): void;
  stream(method: Method, args: unknown[]): AsyncIterable<unknown>;
}

/** By this key another installed copy finds a stub's channel. */
const CHANNEL = Symbol.for("rpcgen.channel");

/** Throws a `TypeError` for anything but a stub. */
export let channelOf: (stub: object) => Channel;

/** The base of generated stubs. Its channel is private, so every other name is free for methods. */
export class Stub implements RpcGateway {
  readonly #channel: Channel;

  static {
    Object.defineProperty(this.prototype, CHANNEL, {
      get(this: object) {
        return #channel in this ? this.#channel : undefined;
      },
    });
    channelOf = (stub) => {
      if (typeof stub === "object" && stub !== null && #channel in stub) return stub.#channel;
      const channel = Reflect.get(Object(stub), CHANNEL) as Channel | undefined;
      if (channel !== undefined) return channel;
      throw new TypeError("expected a stub from connect(); call its methods as stub.method(…)");
    };
  }

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  getAddress(): string {
    return this.#channel.getAddress();
  }

  getHostname(): string {
    return this.#channel.getHostname();
  }
}

export function ask<Result>(stub: Stub, method: Method, args: unknown[]): Promise<Result> {
  return channelOf(stub).ask(method, args) as Promise<Result>;
}

export function tell(stub: Stub, method: Method, args: unknown[]): void {
  channelOf(stub).tell(method, args);
}

export function stream<Item>(stub: Stub, method: Method, args: unknown[]): AsyncIterable<Item> {
  return channelOf(stub).stream(method, args) as AsyncIterable<Item>;
}
