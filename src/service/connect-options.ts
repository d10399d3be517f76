import type { ConnectionOptions } from "node:tls";
import type { Metadata } from "../codec/metadata.js";
import type { Lookup } from "../features/balancer/directory.js";
import { checkToken } from "../features/fencing/fencing.js";
import { isWebScheme, type Address } from "../transports/address.js";
import type { HeadersSource } from "../transports/http/call-headers.js";
import type { HeadersOption } from "../transports/http/headers.js";
import { checkCredentials, checkHeadersOption } from "./changing-options.js";
import type { Ask, Changing } from "./changing-options.js";
import { checkAmount, checkNames, type Optional } from "./options.js";

type BalancerOptions = Optional<{
  /** In place of `dns.lookup`. */
  lookup: Lookup;
  /** How often a stub that is in use looks up names, and asks its resolver. 5 s by default. */
  resolveEveryMs: number;
}>;

export interface ConnectOptions extends BalancerOptions {
  /** For the server's `authenticate` hook. A function is asked for each connection or request. */
  readonly credentials?: Changing<Metadata> | undefined;
  /** As for `tls.connect`, with `avros://`, `https://` and `wss://`. */
  readonly tls?: ConnectionOptions | undefined;
  /** For each request, with `http(s)://` and `ws(s)://`. A function is asked as each call is made. */
  readonly headers?: Changing<HeadersOption> | undefined;
  /** For a `FencedRpcEndpoint`. */
  readonly fencingToken?: bigint | undefined;
  /**
   * For the command line, which has no protocol of its own.
   * @internal
   */
  readonly onServerProtocol?: (text: Uint8Array) => void;
}

/** @internal */
export type CheckedOptions = Omit<ConnectOptions, "credentials" | "headers"> & {
  readonly credentials: Metadata | Ask;
  readonly headers: HeadersSource;
};

/** An option that the address would ignore is a mistake, and with `tls` a dangerous one. */
export function checkScheme({ scheme, text }: Address, options: ConnectOptions): void {
  if (options.tls !== undefined && !["avros", "https", "wss"].includes(scheme)) {
    throw new TypeError(`tls needs an avros://, https:// or wss:// address, not ${text}`);
  }
  if (options.headers !== undefined && !isWebScheme(scheme)) {
    throw new TypeError(
      `headers need an http(s):// or ws(s):// address, not ${text}; use credentials`,
    );
  }
}

/**
 * Returns a copy, as a server may be dialled long after.
 * @internal
 */
export function checkOptions(options: ConnectOptions): CheckedOptions {
  const names = ["credentials", "tls", "headers", "fencingToken", "lookup", "resolveEveryMs"];
  checkNames(options, [...names, "onServerProtocol"], "connect");
  const { credentials, headers, tls, fencingToken, lookup, resolveEveryMs } = options;
  if (resolveEveryMs !== undefined) checkAmount(resolveEveryMs, "resolveEveryMs");
  if (lookup !== undefined && typeof lookup !== "function") {
    throw new TypeError("lookup must be a function");
  }
  if (fencingToken !== undefined) checkToken(fencingToken);
  return {
    ...options,
    credentials: checkCredentials(credentials),
    headers: checkHeadersOption(headers),
    tls: tls === undefined ? undefined : (copyOf({ ...tls }) as ConnectionOptions),
  };
}

/** Stubs with equal options share a link, so a change to one caller's object must not reach it. */
function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  if (value instanceof Uint8Array) return Buffer.from(value);
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, copyOf(member)]));
}
