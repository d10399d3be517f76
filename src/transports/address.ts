export interface Address {
  /** As the user wrote it. */
  readonly text: string;
  readonly scheme: "avro" | "avros" | "http" | "https" | "local";
  /** Without the brackets of an IPv6 address. */
  readonly host: string;
  readonly port: number;
  /** Over HTTP the path goes to the server as it is, and this is absent. */
  readonly endpoint: string | undefined;
}

const DEFAULT_PORTS = { avro: 0, avros: 0, http: 80, https: 443, local: 0 };

export function parseAddress(text: string): Address {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // Addresses end up in messages and logs.
  if (url?.password)
    throw new TypeError("an address takes no password: use credentials or headers");
  const scheme = url?.protocol.slice(0, -1) as Address["scheme"];
  const port = Number(url?.port || DEFAULT_PORTS[scheme]);
  if (!url?.hostname || !Object.hasOwn(DEFAULT_PORTS, scheme) || (!port && scheme !== "local")) {
    const forms = "avro://host:port[/endpoint], avros://host:port[/endpoint] or http(s)://…";
    throw new TypeError(`${JSON.stringify(text)} is not an address: write ${forms}`);
  }
  const path = scheme.startsWith("http") ? "" : url.pathname.replace(/^\/|\/$/g, "");
  const host = withoutBrackets(url.hostname);
  return { text, scheme, host, port, endpoint: path ? decodePath(path) : undefined };
}

/** An IPv6 address has brackets in a URL, and none for a socket. */
export function withoutBrackets(host: string): string {
  return /^\[(.+)\]$/.exec(host)?.[1] ?? host;
}

export function formatAddress(scheme: Address["scheme"], host: string, port: number): string {
  return `${scheme}://${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** A stray percent sign stays as it is. */
export function decodePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

/** A server's address, with the token of its fenced endpoint if it has one. */
export type Location =
  string | { readonly address: string; readonly fencingToken?: bigint | undefined };

/**
 * Says which servers there are now. While a stub is in use it is asked every `resolveEveryMs`, when
 * a server fails, and as soon as it calls `onChange`. If it throws, its last answer stands.
 */
export type Resolver = (onChange: () => void) => readonly Location[] | Promise<readonly Location[]>;
