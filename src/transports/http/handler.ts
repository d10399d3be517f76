import type { IncomingMessage, ServerResponse } from "node:http";
import type { Limits } from "../../codec/limits.js";
import { decodePath } from "../address.js";
import { originOf, type Accept, type Traffic } from "../origin.js";
import { ExchangePipe, sendRefusal } from "./exchange-pipe.js";
import { CONTENT_TYPE, DIRECT_CONNECTION, INDIRECT_HEADER, isAvroContent } from "./framing.js";

export type HttpHandler = (request: IncomingMessage, response: ServerResponse) => void;

export interface HttpServing {
  readonly limits: Limits;
  readonly allowedOrigins: readonly string[];
  readonly traffic: Traffic;
  readonly hasEndpoint: (id: string) => boolean;
  readonly accept: Accept;
}

/** Requests take the same queue and handlers as calls over TCP. */
export function httpHandlerOf(serving: HttpServing): HttpHandler {
  const { limits, traffic, hasEndpoint, accept } = serving;
  const origins = serving.allowedOrigins.map(parseOrigin);
  return (request, response) => {
    if (allowOrigin(origins, request, response) && request.method === "OPTIONS") {
      return answerPreflight(request, response);
    }
    if (request.headers.connection !== DIRECT_CONNECTION) response.setHeader(INDIRECT_HEADER, "1");
    if (request.method !== "POST") {
      return sendRefusal(response.setHeader("allow", "POST"), 405, "Avro calls use POST");
    }
    // A page can post this type to another origin only after a preflight, so this also stops forgery.
    if (!isAvroContent(request.headers["content-type"])) {
      return sendRefusal(response, 415, `the content type must be ${CONTENT_TYPE}`);
    }
    if (response.destroyed) return;
    const segment = decodePath(request.url!.split("?")[0]!.split("/").findLast(Boolean) ?? "");
    const pipe = new ExchangePipe({ request, response }, limits, traffic);
    const endpoint = hasEndpoint(segment) ? segment : undefined;
    accept(pipe, { ...originOf(request.socket, request.headers), isPersistent: false, endpoint });
  };
}

/** As a browser sends it: in lower case, with no default port and no slash. */
function parseOrigin(text: string): string {
  if (text === "*") return text;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.host && !url.host.includes("*") && url.pathname.length <= 1)
    return `${url.protocol}//${url.host}`;
  throw new TypeError(`allowedOrigins: write "*" or such as "https://app.example", not "${text}"`);
}

function allowOrigin(
  allowedOrigins: string[],
  request: IncomingMessage,
  response: ServerResponse,
): boolean {
  const { origin } = request.headers;
  if (allowedOrigins.length > 0) response.appendHeader("vary", "origin");
  const isListed = origin !== undefined && allowedOrigins.includes(origin);
  if (!isListed && !allowedOrigins.includes("*")) return false;
  // Cookies go only with calls from an origin that is listed by name.
  if (isListed) response.setHeader("access-control-allow-credentials", "true");
  response.setHeader("access-control-allow-origin", isListed ? origin : "*");
  return true;
}

function answerPreflight(request: IncomingMessage, response: ServerResponse): void {
  response.writeHead(204, {
    "access-control-allow-methods": "POST",
    "access-control-allow-headers": request.headers["access-control-request-headers"] ?? "",
    "access-control-max-age": "600",
  });
  response.end();
}
