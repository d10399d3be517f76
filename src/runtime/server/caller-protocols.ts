import { LimitError } from "../../codec/limits.js";
import type { ParsedProtocol } from "../../codec/resolution/index.js";
import { toHex } from "../wire/bytes.js";
import { protocolText, type HandshakeRequest } from "../wire/handshake.js";
import { md5 } from "../wire/md5.js";
import { parseOwn, parsePeer } from "../wire/translation.js";
import type { Binding } from "./binding.js";
import type { Bindings } from "./bindings.js";
import { Routes } from "./routes.js";
import type { Budgets } from "./shares.js";

/** The most memory that a byte of JSON takes once it is parsed. */
const COST_PER_BYTE = 32;
const MAX_CACHED_BYTES = 4 * 2 ** 20 * COST_PER_BYTE;
const ENTRY_OVERHEAD = 2 ** 16;

/** One version of a protocol, as a caller has it. */
export class CallerProtocol {
  readonly name: string;
  /** Its hash, in hexadecimal, if that is known to be true. */
  readonly key: string | undefined;
  /** The memory that it may take. Nothing, for a protocol of the server's own. */
  readonly cost: number;
  /** The connections that use it, and so keep it in memory whatever the cache does. */
  users = 0;
  /** The same for sessions, whose calls may outlive their connections. */
  sessions = 0;
  readonly #parse: () => ParsedProtocol;
  readonly #routes = new WeakMap<Binding, Routes>();

  constructor(facts: Pick<CallerProtocol, "name" | "key" | "cost">, parse: () => ParsedProtocol) {
    this.name = facts.name;
    this.key = facts.key;
    this.cost = facts.cost;
    this.#parse = parse;
  }

  routesTo(binding: Binding): Routes {
    let routes = this.#routes.get(binding);
    if (routes === undefined) {
      const isSame = this.key === protocolText(binding.protocol).key;
      this.#routes.set(binding, (routes = new Routes(binding, isSame ? undefined : this.#parse())));
    }
    return routes;
  }
}

/** The protocols that callers have sent, by hash. The least recently used go first. */
export class CallerProtocols {
  readonly #bindings: Bindings;
  readonly #cache = new Map<string, CallerProtocol>();
  readonly #free: Budgets;
  readonly #maxCachedBytes: number;
  #bytes = 0;
  /** Those that are in use may take half of `maxDecodedBytes`. */
  #roomInUse: number;

  constructor(bindings: Bindings, free: Budgets) {
    this.#bindings = bindings;
    this.#free = free;
    this.#maxCachedBytes = Math.min(MAX_CACHED_BYTES, free.heapBytes / 16);
    this.#roomInUse = free.heapBytes / 2;
  }

  /** Counts the sessions that keep a protocol in memory. */
  use(protocol: CallerProtocol, change: 1 | -1): void {
    if ((protocol.sessions += change) !== (change > 0 ? 1 : 0)) return;
    this.#roomInUse -= change * protocol.cost;
    this.#free.heapBytes -= change * protocol.cost;
  }

  /** Returns `undefined` if the text is needed. Throws if it is no protocol. */
  find({ clientHash, clientText }: HandshakeRequest): CallerProtocol | undefined {
    const key = toHex(clientHash);
    const known = this.#cache.get(key) ?? this.#findOwn(key);
    if (clientText === undefined) return known && this.#keep(key, known);
    const cost = clientText.length * COST_PER_BYTE + ENTRY_OVERHEAD;
    // A false hash serves its own connection only, or one caller could poison another's entry.
    const isTrue = toHex(md5(clientText)) === key;
    if (isTrue && known !== undefined) return this.#keep(key, known);
    if (cost > Math.min(this.#roomInUse, this.#free.heapBytes)) {
      throw new LimitError("the server has no memory left for it (maxDecodedBytes)");
    }
    const parsed = parsePeer(clientText);
    const facts = { name: parsed.name, key: isTrue ? key : undefined, cost };
    const sent = new CallerProtocol(facts, () => parsed);
    return isTrue ? this.#keep(key, sent) : sent;
  }

  #findOwn(key: string): CallerProtocol | undefined {
    const protocol = this.#bindings.withHash(key)?.protocol;
    if (protocol === undefined) return undefined;
    const facts = { name: protocol.name, key, cost: 0 };
    return new CallerProtocol(facts, () => parseOwn(protocol));
  }

  #keep(key: string, protocol: CallerProtocol): CallerProtocol {
    if (protocol.cost > this.#maxCachedBytes) return protocol;
    if (!this.#cache.delete(key)) this.#bytes += protocol.cost;
    this.#cache.set(key, protocol);
    for (const [oldKey, { cost }] of this.#cache) {
      if (this.#bytes <= this.#maxCachedBytes) break;
      this.#cache.delete(oldKey);
      this.#bytes -= cost;
    }
    return protocol;
  }
}
