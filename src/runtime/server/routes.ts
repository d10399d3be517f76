import type { Read } from "../../codec/codec.js";
import { defineMethod } from "../../codec/method.js";
import type { ParsedProtocol } from "../../codec/resolution/index.js";
import { quote } from "../report.js";
import { notExecuted, type Failure } from "../rpc-error.js";
import { parseOwn, translate, uploadedItems } from "../wire/translation.js";
import type { Binding, Target } from "./binding.js";
import { MethodStats } from "./stats.js";

/** How to run one message of a caller's protocol. */
export interface Route extends Target {
  readonly readRequest: Read<unknown[]>;
  /** Reads one item of a streamed parameter. */
  readonly readItem: Read | undefined;
  /** The caller's version is one-way, so a foreign caller expects no reply. */
  readonly isOneWay: boolean;
  /** Either version is one-way, so the caller does not wait for the handler. */
  readonly isTell: boolean;
  /** Nobody would hear of a refusal and try again, so only the queue's bytes limit it. */
  readonly mustWait: boolean;
  readonly hasStream: boolean;
  /** Set where calls cannot run. */
  readonly refusal: Failure | undefined;
}

/** The routes from one version of a protocol to an endpoint, each planned at its first call. */
export class Routes {
  readonly #binding: Binding;
  /** Absent where the caller's protocol is the endpoint's. */
  readonly #caller: ParsedProtocol | undefined;
  readonly #routes = new Map<string, Route>();

  constructor(binding: Binding, caller: ParsedProtocol | undefined) {
    this.#binding = binding;
    this.#caller = caller;
  }

  /** For an endpoint's calls to itself. */
  static withTasks(binding: Binding): Routes {
    const routes = new Routes(binding, undefined);
    const { name } = binding.tasks!.method;
    const route = routes.#route(name, binding.tasks);
    routes.#routes.set(name, { ...route, mustWait: true, refusal: undefined });
    return routes;
  }

  find(name: string): Route {
    return this.#routes.get(name) ?? this.#plan(name);
  }

  #plan(name: string): Route {
    const route = this.#route(name, this.#binding.targets.get(name));
    // A caller chooses the names, so only those that can run may take up memory.
    if (route.refusal === undefined) this.#routes.set(name, route);
    return route;
  }

  #route(name: string, target: Target | undefined): Route {
    const theirs = this.#caller?.messages.get(name);
    const ours = theirs && parseOwn(this.#binding.protocol).messages.get(name);
    const { method, chain, stats } = target ?? missingTarget(name);
    const request = { writer: theirs?.request, reader: ours?.request, key: "" };
    const items = { writer: uploadedItems(theirs), reader: uploadedItems(ours), key: "item" };
    const isOneWay = theirs?.oneWay ?? method.kind === "tell";
    const isTell = isOneWay || method.kind === "tell";
    return {
      method,
      chain,
      stats,
      readRequest: translate(method.readRequest, request),
      readItem: method.upload && translate(method.upload.read, items),
      isOneWay,
      isTell,
      mustWait: isTell,
      hasStream: method.kind === "stream" || method.upload !== undefined,
      refusal: this.#findRefusal(name, target, this.#caller === undefined || theirs !== undefined),
    };
  }

  #findRefusal(name: string, target: Target | undefined, isDeclared: boolean): Failure | undefined {
    const { protocol, handlers } = this.#binding;
    const method = `method ${quote(name)}`;
    if (!target) return notExecuted("UNIMPLEMENTED", `${protocol.name} has no ${method}`);
    if (!isDeclared) return notExecuted("UNIMPLEMENTED", `the caller's protocol has no ${method}`);
    if (hasHandler(handlers, target.method.key)) return undefined;
    return notExecuted("UNIMPLEMENTED", `the server has no handler for the ${method}`);
  }
}

/** What every object inherits is no handler, and nor is its class. */
function hasHandler(handlers: object, key: string): boolean {
  const handler: unknown = Reflect.get(handlers, key);
  if (typeof handler !== "function" || handler === Reflect.get({}, key)) return false;
  return key !== "constructor" || Object.hasOwn(handlers, key);
}

function missingTarget(name: string): Target {
  const method = defineMethod({
    index: -1,
    name: quote(name).slice(1, -1),
    kind: "ask",
    writeRequest() {},
    readRequest: () => [],
    invoke() {},
  });
  return { method, chain: undefined, stats: new MethodStats() };
}
