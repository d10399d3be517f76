/** Which pages may call a server from a browser. */
import type { IncomingMessage } from "node:http";
import { originOf, originOfRequest, type Origin } from "../origin.js";
import type { UpgradeRequest } from "../pipes/types.js";

/** What a browser adds by itself, whichever page asks it to. */
const AMBIENT_CREDENTIALS = ["cookie", "authorization", "proxy-authorization"];

export class AllowedOrigins {
  readonly #origins: string[];

  constructor(origins: readonly string[]) {
    this.#origins = origins.map(parseOrigin);
  }

  get isEmpty(): boolean {
    return this.#origins.length === 0;
  }

  /** "any" allows the page, but without its user's cookies. */
  check(origin: unknown): "listed" | "any" | undefined {
    if (origin !== "*" && this.#origins.includes(origin as string)) return "listed";
    return this.#origins.includes("*") ? "any" : undefined;
  }

  /** What may be known of an open pipe's peer, or `undefined` for a page that is refused. */
  admit(request: UpgradeRequest | undefined): Origin | undefined {
    if (request === undefined)
      return { address: "pipe", port: 0, certificate: undefined, headers: undefined };
    const { caller, isSecure } = describeUpgrade(request);
    const { origin, host } = caller.headers!;
    // Only a browser must say where it comes from, and only a browser has others' credentials.
    if (origin === undefined || isOwn(origin, host, isSecure)) return caller;
    const verdict = this.check(origin);
    if (verdict !== "any") return verdict && caller;
    const kept = Object.entries(caller.headers!).filter(
      ([name]) => !AMBIENT_CREDENTIALS.includes(name),
    );
    return { ...caller, certificate: undefined, headers: Object.fromEntries(kept) };
  }
}

function describeUpgrade(request: UpgradeRequest): { caller: Origin; isSecure: boolean } {
  const { socket, headers, url } = request as IncomingMessage;
  if (socket) return { caller: originOf(socket, headers), isSecure: "encrypted" in socket };
  const isFetchRequest = typeof (headers as Partial<Headers>).get === "function";
  const caller = isFetchRequest
    ? originOfRequest(request as Request)
    : { address: "", port: 0, certificate: undefined, headers };
  return { caller, isSecure: /^(https|wss):/.test(url ?? "") };
}

/** Behind a proxy that ends TLS, a page on https comes to a server that sees none. */
function isOwn(origin: string, host: string | undefined, isSecure: boolean): boolean {
  const schemes = isSecure ? ["https"] : ["https", "http"];
  return schemes.some((scheme) => origin === `${scheme}://${host?.toLowerCase()}`);
}

/** As a browser sends it: in lower case, with no default port and no slash. */
function parseOrigin(text: string): string {
  if (text === "*") return text;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.host && !url.host.includes("*") && url.pathname.length <= 1) {
    return `${url.protocol}//${url.host}`;
  }
  throw new TypeError(`allowedOrigins: write "*" or such as "https://app.example", not "${text}"`);
}
