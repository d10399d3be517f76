import type { X509Certificate } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { Socket } from "node:net";
import type { TLSSocket } from "node:tls";
import type { Failure } from "../runtime/base/errors.js";
import type { Binding } from "../runtime/server/calls/binding.js";
import type { AcceptInfo } from "../runtime/server/calls/connection.js";
import type { Routes } from "../runtime/server/calls/routes.js";
import type { Pipe } from "../runtime/transport/pipe.js";

/** Who is at the other end, as far as the transport knows. */
export interface Origin {
  readonly address: string;
  readonly port: number;
  /** Under mutual TLS, the client's verified certificate. */
  readonly certificate: X509Certificate | undefined;
  /** Over HTTP, the request's headers. */
  readonly headers: IncomingHttpHeaders | undefined;
}

/** How a caller's pipe came to the server. */
export interface Arrival extends Origin, AcceptInfo {
  /** The last part of an HTTP request's path, which may be an endpoint's id. */
  readonly segment?: string | undefined;
  /** What `authenticate` gave for the caller. */
  locals?: object | undefined;
  /** Over HTTP: where the headers that a handler adds are kept. */
  readonly response?: ResponseHeaders;
  /** For a JSON call: what its path names, or why it names nothing. */
  readonly preset?: Preset | Failure | undefined;
}

export interface Preset {
  readonly binding: Binding;
  readonly routes: Routes;
}

export interface ResponseHeaders {
  headers: Headers | undefined;
}

export type Accept = (pipe: Pipe, arrival: Arrival) => void;

/** Counts the bytes of a server's pipes. */
export interface Traffic {
  bytesIn: number;
  bytesOut: number;
}

export function originOf(socket: Socket, headers: IncomingHttpHeaders | undefined): Origin {
  const secure = socket as TLSSocket;
  return {
    address: socket.remoteAddress ?? "",
    port: socket.remotePort ?? 0,
    certificate: secure.authorized ? secure.getPeerX509Certificate() : undefined,
    headers,
  };
}

/** A `Request` says nothing of its socket. */
export function originOfRequest({ headers, url }: Request): Origin {
  const all = { host: new URL(url).host, ...Object.fromEntries(headers) };
  return { address: "", port: 0, certificate: undefined, headers: all };
}
