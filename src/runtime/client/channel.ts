import { describeValue } from "../../codec/describe.js";
import type { Method } from "../../codec/method.js";
import type { Protocol } from "../../codec/protocol.js";
import { channelOf, type Channel, type RpcGateway } from "../../codec/stub.js";
import { chainOf, type Chain, type OutgoingCall } from "../interceptors.js";
import { currentContext } from "../platform.js";
import { report } from "../report.js";
import { notExecuted, toError, type Failure } from "../rpc-error.js";
import { ItemQueue } from "../streams/item-queue.js";
import { isSource, type Source } from "../streams/pump.js";
import { mergeOptions, NO_OPTIONS, type CallOptions, type CallSettings } from "./call-options.js";
import { ClientCall } from "./call.js";
import type { Link } from "./link.js";
import { PING_METHOD } from "./ping.js";

const ignore = (): void => {};

/** The channel of any stub that the runtime makes. */
export interface StubChannel extends Channel {
  readonly protocol: Protocol;
  readonly link: Link;
  with(options: CallOptions): StubChannel;
}

/** Turns a stub's method calls into calls on a link. */
export class LinkChannel implements StubChannel {
  readonly link: Link;
  readonly options: CallSettings;

  constructor(link: Link, options: CallSettings) {
    this.link = link;
    this.options = options;
  }

  get protocol(): Protocol {
    return this.link.target.protocol;
  }

  with(options: CallOptions): LinkChannel {
    return new LinkChannel(this.link, mergeOptions(this.options, options));
  }

  getAddress(): string {
    return this.link.target.address.text;
  }

  getHostname(): string {
    return this.link.target.address.host;
  }

  ask(method: Method, args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const call = new ClientCall(this.link, method, this.options);
      call.resolve = resolve;
      call.reject = reject;
      start(call, args);
    });
  }

  tell(method: Method, args: unknown[]): void {
    const call = new ClientCall(this.link, method, this.options);
    call.resolve = ignore;
    call.reject = reportLostTell;
    call.asyncContext = currentContext();
    start(call, args);
  }

  stream(method: Method, args: unknown[]): AsyncIterableIterator<unknown> {
    let call: ClientCall | undefined;
    const items: ItemQueue = new ItemQueue({
      onStart: () => {
        call = new ClientCall(this.link, method, this.options);
        call.download = items;
        call.resolve = (rest) => items.end(rest as unknown[]);
        call.reject = (error) => items.fail(error);
        try {
          start(call, args);
        } catch (error) {
          items.fail(error);
        }
      },
      onItem() {
        // The call itself may be over, with its last items still unread.
        if (call!.isAborted) throw toError(call!.cancellation("executed"));
      },
      onStop: () => call?.abandon("CANCELLED", "the stream's reader left"),
    });
    return items;
  }
}

function start(call: ClientCall, args: unknown[]): void {
  try {
    const { upload } = call.method;
    if (upload === undefined) return call.link.start(call, args);
    const source = args[upload.position];
    if (!isSource(source)) {
      const problem = `expected an AsyncIterable, got ${describeValue(source)}`;
      throw notExecuted("INVALID_ARGUMENT", `${upload.key}: ${problem}`);
    }
    call.upload = source;
    call.link.start(call, args.with(upload.position, []));
  } catch (failure) {
    throw toError(failure as Failure);
  }
}

function reportLostTell(this: ClientCall, error: unknown): void {
  this.asyncContext!.runInAsyncScope(() => reportLoss.call(this, error));
}

function reportLoss(this: Pick<ClientCall, "link" | "method">, error: unknown): void {
  const { settings, target } = this.link;
  report(settings, error, { method: `${target.protocol.name}.${this.method.name}` });
}

/** Runs the client's interceptors around each call. */
class InterceptedChannel extends LinkChannel {
  readonly #chain: Chain<OutgoingCall>;

  constructor(link: Link, options: CallSettings, chain: Chain<OutgoingCall>) {
    super(link, options);
    this.#chain = chain;
  }

  override with(options: CallOptions): LinkChannel {
    return new InterceptedChannel(this.link, mergeOptions(this.options, options), this.#chain);
  }

  override ask(method: Method, args: unknown[]): Promise<unknown> {
    if (method === PING_METHOD) return super.ask(method, args);
    return this.#intercept(method, args, (channel, finalArgs) => channel.ask(method, finalArgs));
  }

  override tell(method: Method, args: unknown[]): void {
    // A refusal is thrown at the caller, as without interceptors, unless one of them awaited first.
    let refusal: unknown;
    const sent = this.#intercept(method, args, (channel, finalArgs) => {
      try {
        channel.tell(method, finalArgs);
      } catch (error) {
        throw (refusal = error);
      }
    });
    sent.catch(refusal ? ignore : reportLoss.bind({ link: this.link, method }));
    if (refusal) throw refusal;
  }

  override stream(method: Method, args: unknown[]): AsyncIterableIterator<unknown> {
    let inner: AsyncIterableIterator<unknown> | undefined;
    let hasLeft = false;
    const open = (channel: LinkChannel, finalArgs: unknown[]): Source =>
      hasLeft ? [] : (inner = channel.stream(method, finalArgs));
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
    send: (channel: LinkChannel, args: unknown[]) => unknown,
  ): Promise<unknown> {
    const { link, options } = this;
    const call: OutgoingCall = {
      protocol: link.target.protocol.name,
      method: method.name,
      kind: method.kind,
      args,
      address: this.getAddress(),
      metadata: { ...options.metadata },
    };
    return this.#chain(call, () => {
      const base = { ...options, metadata: NO_OPTIONS.metadata };
      return send(
        new LinkChannel(link, mergeOptions(base, { metadata: call.metadata })),
        call.args,
      );
    });
  }
}

async function* yieldAll(open: () => Promise<Source>): AsyncGenerator<unknown> {
  yield* await open();
}

export function createChannel(link: Link): StubChannel {
  const chain = chainOf(link.settings.interceptors.map(({ client }) => client));
  return chain
    ? new InterceptedChannel(link, NO_OPTIONS, chain)
    : new LinkChannel(link, NO_OPTIONS);
}

export function stubChannelOf(stub: RpcGateway): StubChannel {
  return channelOf(stub) as StubChannel;
}

/** A view of a stub whose calls have these options. It shares the stub's connection. */
export function withOptions<Stub extends RpcGateway>(stub: Stub, options: CallOptions): Stub {
  const channel = stubChannelOf(stub).with(options);
  return channel.protocol.createStub(channel) as Stub;
}
