import { LimitError } from "../../codec/limits.js";
import { md5 } from "../../codec/md5.js";
import { protocolText, toHex } from "../../codec/protocol-text.js";
import type { Protocol } from "../../codec/protocol.js";
import type { ParsedProtocol } from "../../codec/resolution/parse.js";
import { memoize } from "../../codec/resolution/schema.js";
import type { Binding } from "../../runtime/server/calls/binding.js";
import type { Budgets } from "../../runtime/server/calls/budgets.js";
import type { Routes } from "../../runtime/server/calls/routes.js";
import type { ReceivedRequest } from "../../runtime/wire/handshake.js";
import { translatedRoutes } from "./routes.js";
import { parseOwn, parsePeer } from "./translation.js";

/** The most memory that a byte of JSON takes once it is parsed. */
const COST_PER_BYTE = 32;
const MAX_CACHED_BYTES = 4 * 2 ** 20 * COST_PER_BYTE;
const ENTRY_OVERHEAD = 2 ** 16;

/** One version of a protocol, as a caller has it. */
export interface CallerProtocol {
  readonly name: string;
  /** The memory that it takes, which the connections that use it pay for together. */
  readonly cost: number;
  connections: number;
  routesTo(binding: Binding): Routes;
  /** Counts the sessions that keep it in memory, whose calls may outlive their connections. */
  countSession(change: 1 | -1): void;
}

/** The protocols that callers have sent, by hash. The least recently used go first. */
export class CallerProtocols {
  readonly #ownWithHash: (key: string) => Protocol | undefined;
  readonly #budgets: Budgets;
  readonly #cache = new Map<string, CallerProtocol>();
  readonly #maxCachedBytes: number;
  #newest: CallerProtocol | undefined = undefined;
  #cachedBytes = 0;
  #bytesInUse = 0;

  constructor(ownWithHash: (key: string) => Protocol | undefined, budgets: Budgets) {
    this.#ownWithHash = ownWithHash;
    this.#budgets = budgets;
    this.#maxCachedBytes = Math.min(MAX_CACHED_BYTES, budgets.settings.maxDecodedBytes / 16);
  }

  /** Returns `undefined` if the text is needed. Throws if it is no protocol. */
  find({ clientKey: key, clientText }: ReceivedRequest): CallerProtocol | undefined {
    const known = this.#cache.get(key) ?? this.#findOwn(key);
    if (clientText === undefined) return known && this.#keep(key, known);
    // A false hash serves its own connection only, or one caller could poison another's entry.
    const isTrue = toHex(md5(clientText)) === key;
    if (isTrue && known !== undefined) return this.#keep(key, known);

    const cost = clientText.length * COST_PER_BYTE + ENTRY_OVERHEAD;
    const { settings, heapBytes } = this.#budgets;
    // Those that are in use may take half of the limit.
    const room = Math.min(
      settings.maxDecodedBytes / 2 - this.#bytesInUse,
      settings.maxDecodedBytes - heapBytes,
    );
    if (cost > room) throw new LimitError("the server has no memory left for it (maxDecodedBytes)");
    const parsed = parsePeer(clientText);
    const sent = this.#version({ name: parsed.name, cost, key: isTrue ? key : "" }, () => parsed);
    return isTrue ? this.#keep(key, sent) : sent;
  }

  #findOwn(key: string): CallerProtocol | undefined {
    const own = this.#ownWithHash(key);
    return own && this.#version({ name: own.name, cost: 0, key }, () => parseOwn(own));
  }

  #version(
    { name, cost, key }: { name: string; cost: number; key: string },
    parse: () => ParsedProtocol,
  ): CallerProtocol {
    const translated = memoize((binding: Binding) => translatedRoutes(binding, parse()));
    let sessions = 0;
    const routesTo = (binding: Binding): Routes =>
      key === protocolText(binding.protocol).key ? binding.routes : translated(binding);
    const countSession = (change: 1 | -1): void => {
      if ((sessions += change) !== (change > 0 ? 1 : 0)) return;
      this.#bytesInUse += change * cost;
      this.#budgets.heapBytes += change * cost;
    };
    return { name, cost, connections: 0, routesTo, countSession };
  }

  #keep(key: string, protocol: CallerProtocol): CallerProtocol {
    if (protocol.cost > this.#maxCachedBytes || protocol === this.#newest) return protocol;
    this.#newest = protocol;
    if (!this.#cache.delete(key)) this.#cachedBytes += protocol.cost;
    this.#cache.set(key, protocol);
    for (const [oldKey, { cost }] of this.#cache) {
      if (this.#cachedBytes <= this.#maxCachedBytes) break;
      this.#cache.delete(oldKey);
      this.#cachedBytes -= cost;
    }
    return protocol;
  }
}
