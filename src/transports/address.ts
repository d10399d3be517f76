export interface Address {
  /** As the user wrote it. */
  readonly text: string;
  readonly scheme: keyof typeof DEFAULT_PORTS;
  /** Without the brackets of an IPv6 address. For a Unix socket, its path. */
  readonly host: string;
  readonly port: number;
  /** Over HTTP and WebSocket the path goes to the server as it is, and this is absent. */
  readonly endpoint: string | undefined;
}

/** -1 where a scheme has no port. */
const DEFAULT_PORTS = {
  avro: 0,
  avros: 0,
  "avro+unix": -1,
  http: 80,
  https: 443,
  ws: 80,
  wss: 443,
  local: -1,
};

export function parseAddress(text: string): Address {
  // gRPC's form, which is easier to type but cannot name an endpoint.
  const path = /^unix:(?:\/\/)?(.+)/s.exec(text)?.[1];
  if (path !== undefined) return { ...parseAddress(formatUnixAddress(path)), text };
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // Addresses end up in messages and logs.
  if (url?.password)
    throw new TypeError("an address takes no password: use credentials or headers");
  const scheme = url?.protocol.slice(0, -1) as Address["scheme"];
  const port = Number(url?.port || DEFAULT_PORTS[scheme]);
  if (!url?.hostname || !Object.hasOwn(DEFAULT_PORTS, scheme) || port === 0) {
    const forms = "avro(s)://host:port[/endpoint], http(s)://…, ws(s)://… or unix:/path";
    throw new TypeError(`${JSON.stringify(text)} is not an address: write ${forms}`);
  }
  const id = isWebScheme(scheme) ? "" : url.pathname.replace(/^\/|\/$/g, "");
  const host = scheme === "avro+unix" ? decodePath(url.hostname) : withoutBrackets(url.hostname);
  return { text, scheme, host, port: Math.max(port, 0), endpoint: id ? decodePath(id) : undefined };
}

/** Whether it begins with an HTTP request, which has headers and a path. */
export function isWebScheme(scheme: Address["scheme"]): boolean {
  return DEFAULT_PORTS[scheme] > 0;
}

/** The path takes the host's place, so that an endpoint's id can follow it. */
export function formatUnixAddress(path: string): string {
  return `avro+unix://${encodeURIComponent(path)}`;
}

export function lastSegment(url: string, skipped = 0): string {
  const query = url.indexOf("?");
  let end = query < 0 ? url.length : query;
  while (url[end - 1] === "/") end--;
  let start = end;
  while (start > 0 && url[start - 1] !== "/") start--; // `lastIndexOf` is a call into the engine
  if (skipped > 0) return lastSegment(url.slice(0, start), skipped - 1);
  return decodePath(url.slice(start, end));
}

/** An IPv6 address has brackets in a URL, and none for a socket. */
export function withoutBrackets(host: string): string {
  return /^\[(.+)\]$/.exec(host)?.[1] ?? host;
}

export function formatAddress(scheme: Address["scheme"], host: string, port: number): string {
  return `${scheme}://${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** A stray percent sign stays as it is. */
function decodePath(path: string): string {
  if (!path.includes("%")) return path;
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
