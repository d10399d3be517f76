import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { startIdleTimer, stopTimer } from "../../runtime/base/platform.js";
import type { Address } from "../address.js";
import { abortError } from "./aborter.js";
import type { HttpClient, HttpReply, HttpRequest } from "./client.js";
import { CONTENT_TYPE, DIRECT_CONNECTION, INDIRECT_HEADER, REFUSED_HEADER } from "./framing.js";

/** Below the 5 s after which Node's servers close a quiet socket, so that we never reuse a closing one. */
const KEEP_ALIVE_MS = 4000;

/** How long a body waits for "100 Continue", which not every server sends. As in curl. */
const CONTINUE_MS = 1000;
/** The `Server` header of Avro's Python and Java servers. Node's sends none. */
const APACHE_AVRO_SERVER = /^(BaseHTTP|Jetty)\b/;

/**
 * When each socket's last request left. The agent's timer cannot drop a socket while this process
 * is blocked or suspended, and the answer may have been read late for the same reason.
 */
const usedAt = new WeakMap<Socket, number>();

/** Posts with `node:http`, which unlike `fetch` takes TLS options and can free its sockets. */
export function nodeClient(address: Address, tls: ConnectionOptions | undefined): HttpClient {
  const isSecure = address.scheme === "https";
  // Loaded on first use, as most programs need neither.
  const http = process.getBuiltinModule(
    isSecure ? "node:https" : "node:http",
  ) as typeof import("node:https");
  const agent = new http.Agent({ ...tls, keepAlive: true, timeout: KEEP_ALIVE_MS, noDelay: true });
  const { hostname, port, path, auth } = process
    .getBuiltinModule("node:url")
    .urlToHttpOptions(new URL(address.text));
  let expectsContinue = false;

  const post = (outgoing: HttpRequest): Promise<HttpReply> =>
    new Promise((resolve, reject) => {
      outgoing.maySend = false;
      const { aborter } = outgoing;
      const headers = {
        connection: DIRECT_CONNECTION,
        ...outgoing.headers,
        "content-type": CONTENT_TYPE,
      };
      const request = http.request({ hostname, port, path, auth, method: "POST", agent, headers });
      aborter.whenAborted(() => request.destroy(abortError(aborter)));
      const send = (): void => {
        if (outgoing.maySend || request.destroyed) return;
        outgoing.maySend = true;
        usedAt.set(request.socket!, Date.now());
        request.end(outgoing.body);
      };
      // A server that stops listening resets the sockets that it has not accepted yet.
      const sendOnceAccepted = (): void => {
        // The user's own headers may have settled how the body goes.
        if (request.headersSent || request.hasHeader("transfer-encoding")) return send();
        const timer = startIdleTimer(send, CONTINUE_MS);
        request.once("continue", send).once("close", () => stopTimer(timer));
        request.setHeader("content-length", outgoing.body.length);
        request.setHeader("expect", "100-continue").flushHeaders();
      };
      request.on("error", reject).on("socket", (socket) => {
        socket.unref(); // a waiting call keeps the process alive by its timer, and a probe must not
        if (!request.reusedSocket) {
          // If a request is aborted just as its response ends, Node has no listener for the error.
          socket.on("error", () => {});
          const event = isSecure ? "secureConnect" : "connect";
          socket.once(event, expectsContinue ? sendOnceAccepted : send);
        } else if (isFresh(socket)) send();
        else {
          request.destroy();
          resolve(post(outgoing));
        }
      });
      request.on("response", (response) => {
        const reply = replyOf(response);
        expectsContinue = reply.isDirect && reply.status === 200 && !response.headers.server;
        resolve(reply);
      });
    });

  return { post, close: () => agent.destroy() };
}

/** The agent lowers a socket's timeout to what the server's `Keep-Alive` header allows. */
function isFresh(socket: Socket): boolean {
  return Date.now() - (usedAt.get(socket) ?? 0) < (socket.timeout ?? KEEP_ALIVE_MS);
}

/** A server that is not rpcgen, or an older one, marks nothing. Most proxies name themselves. */
function isDirect(headers: IncomingHttpHeaders): boolean {
  const { server, via } = headers;
  if (INDIRECT_HEADER in headers || via !== undefined) return false;
  return server === undefined || APACHE_AVRO_SERVER.test(String(server));
}

function replyOf(response: IncomingMessage): HttpReply {
  const { headers } = response;
  return {
    status: response.statusCode!,
    contentType: headers["content-type"],
    isDirect: isDirect(headers),
    isRefusal: REFUSED_HEADER in headers,
    chunks: response,
    forEachChunk: (onChunk) => forEachChunk(response, onChunk),
  };
}

/** By events, which make a small call a tenth faster than `for await` does. */
function forEachChunk(
  response: IncomingMessage,
  onChunk: (chunk: Uint8Array) => void,
): Promise<void> {
  return new Promise((resolve, reject) => {
    if (response.destroyed) return reject(response.errored ?? new Error("aborted"));
    response.on("end", resolve).on("error", reject);
    response.on("data", (chunk: Uint8Array) => {
      try {
        onChunk(chunk);
      } catch (error) {
        reject(error);
        response.destroy();
      }
    });
  });
}
