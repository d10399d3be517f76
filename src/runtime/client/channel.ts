import type { Method } from "../../codec/method.js";
import type { Protocol } from "../../codec/protocol.js";
import type { Channel } from "../../codec/stub.js";
import { notExecuted, toError } from "../base/errors.js";
import { currentContext } from "../base/platform.js";
import { ItemQueue } from "../streams/item-queue.js";
import { isSource, notASource } from "../streams/pump.js";
import { ClientCall, type CallSettings } from "./call.js";
import type { Link } from "./link.js";

export const ignore = (): void => {};

/** Turns a stub's method calls into calls on a link. */
export class LinkChannel implements Channel {
  readonly link: Link;
  readonly options: CallSettings;

  constructor(link: Link, options: CallSettings) {
    this.link = link;
    this.options = options;
  }

  get protocol(): Protocol {
    return this.link.destination.protocol;
  }

  /** A view whose calls have other settings. */
  with(change: (base: CallSettings) => CallSettings): LinkChannel {
    return new LinkChannel(this.link, change(this.options));
  }

  getAddress(): string {
    return this.link.destination.address.text;
  }

  getHostname(): string {
    return this.link.destination.address.host;
  }

  ask(method: Method, args: unknown[], options = this.options): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const call = new ClientCall(this.link, method, options);
      call.resolve = resolve;
      call.reject = reject;
      start(call, args);
    });
  }

  tell(method: Method, args: unknown[], options = this.options): void {
    const call = new ClientCall(this.link, method, options);
    call.resolve = ignore;
    call.reject = reportLostTell;
    call.asyncContext = currentContext();
    start(call, args);
  }

  stream(method: Method, args: unknown[], options = this.options): AsyncIterableIterator<unknown> {
    let call: ClientCall | undefined;
    const items: ItemQueue = new ItemQueue({
      onStart: () => {
        call = new ClientCall(this.link, method, options);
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

/** Throws an `RpcError` if the call is refused at once. */
function start(call: ClientCall, args: unknown[]): void {
  const { upload } = call.method;
  if (upload === undefined) return call.link.start(call, args);
  const source = args[upload.position];
  if (!isSource(source)) {
    throw toError(notExecuted("INVALID_ARGUMENT", notASource(upload.key, source).message));
  }
  call.upload = source;
  call.link.start(call, args.with(upload.position, []));
}

function reportLostTell(this: ClientCall, error: unknown): void {
  this.asyncContext!.runInAsyncScope(() => this.link.report(this.method, error));
}
