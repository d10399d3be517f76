import { protocolText } from "../../codec/protocol-text.js";
import { unqualified } from "../../codec/resolution/schema.js";
import { notExecuted, type Failure } from "../../runtime/base/errors.js";
import { quote } from "../../runtime/base/report.js";
import type { ServedBinding } from "./served-binding.js";

/** Enough to tell the callers of recent endpoints that they have stopped, and may return. */
const MAX_STOPPED = 1000;

/** A server's endpoints, and the rule by which a connection gets one. */
export class Registry {
  readonly #byId = new Map<string, ServedBinding>();
  readonly #stopped = new Map<string, { simpleName: string; failure: Failure }>();

  get all(): ServedBinding[] {
    return [...this.#byId.values()];
  }

  has(id: string): boolean {
    return this.#byId.has(id) || this.#stopped.has(id);
  }

  add(binding: ServedBinding): void {
    const { id } = binding;
    if (this.#byId.has(id)) throw new Error(`the id "${id}" is taken: give this endpoint another`);
    this.#byId.set(id, binding);
    this.#stopped.delete(id);
  }

  remove(binding: ServedBinding): void {
    binding.state = "stopped";
    this.#byId.delete(binding.id);
    const simpleName = unqualified(binding.protocol.name);
    this.#stopped.set(binding.id, { simpleName, failure: binding.unavailable });
    if (this.#stopped.size > MAX_STOPPED) this.#stopped.delete(this.#stopped.keys().next().value!);
  }

  /** @param key A protocol's hash, in hexadecimal. */
  withHash(key: string): ServedBinding | undefined {
    return this.all.find(({ protocol }) => protocolText(protocol).key === key);
  }

  /**
   * The endpoints whose protocol may be shown to a caller who has not yet sent its own, the
   * likeliest first.
   * @param guess The hash that the caller expects of the server.
   * @param method The one that it calls.
   */
  forUnknown(guess: string, method: string): ServedBinding[] {
    const filters: ((binding: ServedBinding) => boolean)[] = [
      ({ state }) => state === "running",
      ({ protocol }) => protocolText(protocol).key === guess,
      (binding) => binding.findMethod(method) !== undefined,
    ];
    return filters.reduce((left, fits) => (left.some(fits) ? left.filter(fits) : left), this.all);
  }

  /** `Protocol.method`, if some endpoint has a one-way method of that name. */
  findTell(name: string): string | undefined {
    const binding = this.all.find((binding) => binding.findMethod(name)?.kind === "tell");
    return binding && `${binding.protocol.name}.${name}`;
  }

  withId(id: string): ServedBinding | Failure {
    const known = this.#byId.get(id) ?? this.#stopped.get(id)?.failure;
    return known ?? this.#missing(quote(id));
  }

  /**
   * The endpoint whose protocol has the caller's name. Otherwise, if the server has one endpoint,
   * that one. This fallback is off while a matching endpoint is stopped.
   */
  forProtocol(name: string): ServedBinding | Failure {
    const { all } = this;
    const simpleName = unqualified(name);
    let named = all.filter(({ protocol }) => protocol.name === name);
    if (named.length === 0) named = all.filter((b) => unqualified(b.protocol.name) === simpleName);
    if (named.length === 0) {
      const stopped = [...this.#stopped.values()].findLast((one) => one.simpleName === simpleName);
      if (stopped !== undefined) return stopped.failure;
    }
    const chosen = named.length > 0 ? named : all;
    if (chosen.length === 1) return chosen[0]!;
    if (named.length > 1) {
      const problem = `several endpoints serve ${name}: put one in the address (${idsOf(named)})`;
      return named.find(({ id }) => id === simpleName) ?? notExecuted("UNIMPLEMENTED", problem);
    }
    if (all.length > 0) return this.#missing(`for the protocol ${quote(name).slice(1, -1)}`);
    return notExecuted("UNAVAILABLE", "the server has no endpoint running");
  }

  #missing(what: string): Failure {
    const others = idsOf(this.all) || "none";
    return notExecuted("UNIMPLEMENTED", `the server has no endpoint ${what}; it has ${others}`);
  }
}

function idsOf(bindings: ServedBinding[]): string {
  return bindings
    .slice(0, 20)
    .map(({ id }) => `"${id}"`)
    .join(", ");
}
