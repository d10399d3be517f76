import type { Limits } from "../../codec/limits.js";
import { lastSegment } from "../address.js";
import type { Accept, Arrival, Origin, Traffic } from "../origin.js";
import { ExchangePipe, sendRefusal } from "./exchange-pipe.js";
import { CONTENT_TYPE, DIRECT_CONNECTION, INDIRECT_HEADER, isAvroContent } from "./framing.js";
import type { AllowedOrigins } from "./page-origin.js";

/** One request and its response, on whichever HTTP server. */
export interface HttpExchange {
  readonly method: string;
  readonly url: string;
  readonly origin: Origin;
  /** Bytes of the response that the client has not taken. */
  readonly backlog: number;
  readonly hasResponded: boolean;
  readonly runInRequest?: Arrival["runInRequest"];
  readonly lastHandshake?: Arrival["lastHandshake"];
  /** With the part that a framework has cut off as the place of the handler. */
  readonly originalUrl?: string | undefined;
  /** What a body parser has made of the request. */
  readonly parsedBody?: unknown;
  /** Before the response begins. */
  addHeader(name: string, value: string): void;
  /** Reads the request's body. Returns false if something else has consumed it. */
  read(events: ExchangeEvents): boolean;
  /** Sends a whole response. */
  respond(status: number, body?: Uint8Array<ArrayBuffer> | string): void;
  /** Sends part of a response with the status 200. */
  write(bytes: Uint8Array): void;
  end(): void;
  /** Breaks the exchange off, so that it cannot be taken for a whole one. */
  abort(): void;
}

export interface ExchangeEvents {
  onChunk(chunk: Uint8Array): void;
  onEnd(): void;
  onProgress(): void;
  /** The response is over, or the client has gone. */
  onClose(): void;
}

export interface HttpServing {
  readonly limits: Limits;
  readonly origins: AllowedOrigins;
  readonly traffic: Traffic;
  readonly accept: Accept;
  /** With `json: true`, it gets the requests that are not Avro. */
  readonly serveJson: ((exchange: HttpExchange) => void) | undefined;
}

/** Requests take the same queue and handlers as calls over TCP. */
export function serveExchange(exchange: HttpExchange, serving: HttpServing): void {
  const { method, origin } = exchange;
  const headers = origin.headers!;
  if (allowOrigin(exchange, serving.origins) && method === "OPTIONS") {
    exchange.addHeader("access-control-allow-methods", "POST");
    exchange.addHeader(
      "access-control-allow-headers",
      headers["access-control-request-headers"] ?? "",
    );
    exchange.addHeader("access-control-max-age", "600");
    return exchange.respond(204);
  }
  const isAvro = isAvroContent(headers["content-type"]);
  if (!isAvro && serving.serveJson) return serving.serveJson(exchange);
  if (headers.connection !== DIRECT_CONNECTION) exchange.addHeader(INDIRECT_HEADER, "1");
  if (method !== "POST") {
    exchange.addHeader("allow", "POST");
    return sendRefusal(exchange, 405, "Avro calls use POST");
  }
  // A page can post this type to another origin only after a preflight, so this also stops forgery.
  if (!isAvro) {
    const hint = /json/i.test(headers["content-type"] ?? "") ? ", as the option json is off" : "";
    return sendRefusal(exchange, 415, `the content type must be ${CONTENT_TYPE}${hint}`);
  }
  acceptExchange(exchange, serving);
}

export function acceptExchange(
  exchange: HttpExchange,
  serving: HttpServing,
  preset?: Arrival["preset"],
): void {
  const { origin, url, runInRequest } = exchange;
  const pipe = new ExchangePipe(exchange, serving.limits, serving.traffic);
  serving.accept(pipe, {
    address: origin.address,
    port: origin.port,
    certificate: origin.certificate,
    headers: origin.headers,
    isPersistent: false,
    segment: lastSegment(url),
    response: pipe,
    runInRequest,
    lastHandshake: exchange.lastHandshake,
    preset,
  });
}

function allowOrigin(exchange: HttpExchange, origins: AllowedOrigins): boolean {
  if (origins.isEmpty) return false;
  const { origin } = exchange.origin.headers!;
  const verdict = origins.check(origin);
  exchange.addHeader("vary", "origin");
  if (verdict === undefined) return false;
  if (verdict === "listed") exchange.addHeader("access-control-allow-credentials", "true");
  exchange.addHeader("access-control-allow-origin", verdict === "listed" ? origin! : "*");
  return true;
}
