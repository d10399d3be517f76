/** `rpcgen/web`: a client over `fetch`, which loads no Node module. */
import type { Protocol } from "../codec/protocol.js";
import { markForRepeats } from "../features/at-most-once/client.js";
import type { Dial } from "../runtime/client/connection.js";
import { Link } from "../runtime/client/link.js";
import { ROUTING } from "../runtime/wire/capabilities.js";
import type { Metadata } from "../runtime/wire/metadata.js";
import { parseAddress } from "../transports/address.js";
import { HttpConnection } from "../transports/http/connection.js";
import { fetchClient, type FetchOptions } from "../transports/http/fetch-client.js";
import { randomId } from "../transports/random-id.js";
import { checkMetadata } from "./call-options.js";
import { handshakeFor } from "./client-handshake.js";
import { clientDefaults, withHooks, type ClientSettings } from "./client-settings.js";
import { interceptedChannel } from "./interceptors/client.js";
import { checkNames, settingsFrom, type Optional } from "./options.js";

export type { CallOptions } from "./call-options.js";
export { withOptions } from "./call-options.js";
export { RpcError } from "../runtime/base/errors.js";

export interface WebOptions extends Optional<ClientSettings>, FetchOptions {
  /** For the server's `authenticate` hook. */
  readonly credentials?: Metadata | undefined;
}

/** A stub that posts its calls to `url`, which may be relative to the page. */
export function connect<Client>(
  protocol: Protocol<Client>,
  url: string | URL,
  options: WebOptions = {},
): Client {
  const page = (globalThis as { location?: { href: string } }).location?.href;
  const address = parseAddress(page ? new URL(url, page).href : String(url));
  if (!address.scheme.startsWith("http")) {
    throw new TypeError(`rpcgen/web calls http(s):// addresses only, not ${address.text}`);
  }
  const names = [...Object.keys(clientDefaults), "credentials", "headers", "fetch"];
  checkNames(options, names, "connect");
  const settings = withHooks(settingsFrom(clientDefaults, options));
  const credentials = checkMetadata(options.credentials ?? {}, "credentials");
  const identity = { protocol, address, settings, clientId: randomId(), credentials };
  const handshake = handshakeFor(identity, ROUTING);
  const setup = { address: address.text, settings, handshake, beforeSend: markForRepeats };
  const client = fetchClient(address.text, options);
  const dial: Dial = (owner) => new HttpConnection(client, owner, setup);
  const host = { settings, isClosed: false, activeLinks: new Set<Link>() };
  const link = new Link(host, { protocol, address, dial });
  return protocol.createStub(interceptedChannel(link, settings.interceptors));
}
