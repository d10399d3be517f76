import type { Method } from "../../codec/method.js";
import type { Protocol } from "../../codec/protocol.js";
import type { RpcGateway } from "../../codec/stub.js";
import type { CallSettings } from "../../runtime/client/call.js";
import type { Link } from "../../runtime/client/link.js";
import type { StubChannel } from "../call-options.js";

/** Gives the channel of the endpoint's current run, or throws why a call cannot be made now. */
type FindChannel = (kind: Method["kind"]) => StubChannel;

/** The channel of an endpoint's `self`, which exists before the endpoint has a service. */
export class SelfChannel implements StubChannel {
  readonly protocol: Protocol;
  readonly #endpoint: RpcGateway;
  readonly #find: FindChannel;

  constructor(protocol: Protocol, endpoint: RpcGateway, find: FindChannel) {
    this.protocol = protocol;
    this.#endpoint = endpoint;
    this.#find = find;
  }

  get link(): Link {
    return this.#find("tell").link;
  }

  with(change: (base: CallSettings) => CallSettings): StubChannel {
    return new SelfChannel(this.protocol, this.#endpoint, (kind) => this.#find(kind).with(change));
  }

  getAddress(): string {
    return this.#endpoint.getAddress();
  }

  getHostname(): string {
    return this.#endpoint.getHostname();
  }

  async ask(method: Method, args: unknown[]): Promise<unknown> {
    return this.#find("ask").ask(method, args);
  }

  tell(method: Method, args: unknown[]): void {
    this.#find("tell").tell(method, args);
  }

  async *stream(method: Method, args: unknown[]): AsyncIterable<unknown> {
    yield* this.#find("stream").stream(method, args);
  }
}
