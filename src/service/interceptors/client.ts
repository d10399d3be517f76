import { NO_METADATA } from "../../codec/metadata.js";
import type { Method } from "../../codec/method.js";
import type { CallSettings } from "../../runtime/client/call.js";
import { ignore, LinkChannel } from "../../runtime/client/channel.js";
import type { Link } from "../../runtime/client/link.js";
import type { Source } from "../../runtime/streams/pump.js";
import { PING_METHOD } from "../../runtime/wire/envelope.js";
import { checkMetadata, NO_OPTIONS } from "../call-options.js";
import { chainOf, type Chain, type Interceptor, type OutgoingCall } from "./interceptor.js";

/** Runs the client's interceptors around each call. */
class InterceptedChannel extends LinkChannel {
  readonly #chain: Chain<OutgoingCall>;

  constructor(link: Link, options: CallSettings, chain: Chain<OutgoingCall>) {
    super(link, options);
    this.#chain = chain;
  }

  override with(change: (base: CallSettings) => CallSettings): LinkChannel {
    return new InterceptedChannel(this.link, change(this.options), this.#chain);
  }

  override ask(method: Method, args: unknown[]): Promise<unknown> {
    if (method === PING_METHOD) return super.ask(method, args);
    return this.#intercept(method, args, (call) =>
      super.ask(method, call.args, this.#optionsOf(call)),
    );
  }

  override tell(method: Method, args: unknown[]): void {
    // A refusal is thrown at the caller, as without interceptors, unless one of them awaited first.
    let refusal: unknown;
    const sent = this.#intercept(method, args, (call) => {
      const options = this.#optionsOf(call);
      try {
        super.tell(method, call.args, options);
      } catch (error) {
        throw (refusal = error);
      }
    });
    sent.catch(refusal ? ignore : (error) => this.link.report(method, error));
    if (refusal) throw refusal;
  }

  override stream(method: Method, args: unknown[]): AsyncIterableIterator<unknown> {
    let inner: AsyncIterableIterator<unknown> | undefined;
    let hasLeft = false;
    const open = (call: OutgoingCall): Source =>
      hasLeft ? [] : (inner = super.stream(method, call.args, this.#optionsOf(call)));
    const items = yieldAll(() => this.#intercept(method, args, open) as Promise<Source>);
    const leave = items.return.bind(items);
    // A generator's `return()` queues behind a pending `next()`, so the call is ended directly.
    items.return = () => {
      hasLeft = true;
      void inner?.return?.();
      return leave(undefined);
    };
    return items;
  }

  #intercept(
    method: Method,
    args: unknown[],
    send: (call: OutgoingCall) => unknown,
  ): Promise<unknown> {
    const { link, options } = this;
    const call: OutgoingCall = {
      protocol: link.destination.protocol.name,
      method: method.name,
      kind: method.kind,
      args,
      address: this.getAddress(),
      // V8 is slow to copy a frozen object.
      metadata: options.metadata === NO_METADATA ? {} : { ...options.metadata },
    };
    return this.#chain(call, send);
  }

  /** With the metadata as the interceptors have left it. */
  #optionsOf(call: OutgoingCall): CallSettings {
    const { timeoutMs, deadline, signals } = this.options;
    return { timeoutMs, deadline, signals, metadata: checkMetadata(call.metadata, "metadata") };
  }
}

async function* yieldAll(open: () => Promise<Source>): AsyncGenerator<unknown> {
  yield* await open();
}

export function interceptedChannel(link: Link, interceptors: readonly Interceptor[]): LinkChannel {
  const chain = chainOf(interceptors.map(({ client }) => client));
  return chain
    ? new InterceptedChannel(link, NO_OPTIONS, chain)
    : new LinkChannel(link, NO_OPTIONS);
}
