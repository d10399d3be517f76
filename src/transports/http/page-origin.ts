/** Which pages may call a server from a browser. */
import type { Origin } from "../origin.js";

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

  /** For a WebSocket. Gives what may be known of its caller, or `undefined` for a page that is refused. */
  admit(caller: Origin, isSecure: boolean): Origin | undefined {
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
