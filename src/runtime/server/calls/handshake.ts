import { defaultLimits, type Limits } from "../../../codec/limits.js";
import { NO_METADATA } from "../../../codec/metadata.js";
import { protocolText } from "../../../codec/protocol-text.js";
import type { Protocol } from "../../../codec/protocol.js";
import type { Reader } from "../../../codec/reader.js";
import { writeBytes } from "../../../codec/writer-pool.js";
import { notExecuted, type Failure } from "../../base/errors.js";
import { CONTROL, ROUTING, writeCapabilities, type Capabilities } from "../../wire/capabilities.js";
import { MAX_CREDENTIAL_BYTES, writeHandshakeResponse } from "../../wire/handshake.js";
import type { Match, ReceivedRequest } from "../../wire/handshake.js";
import { WINDOW_BYTES, WINDOW_CALLS } from "../../wire/window.js";
import type { Binding } from "./binding.js";
import type { ServerConnection } from "./connection.js";
import type { SessionParts } from "./session.js";

/** A caller's handshake, and the call that rides on it. */
export interface Hello {
  readonly request: ReceivedRequest;
  readonly connection: ServerConnection;
  readonly serial: number;
  /** Stands at the call, and must be left there. */
  readonly call: Reader;
}

export interface Acceptance {
  readonly binding: Binding;
  /** What extensions add to the server's capabilities. Their features hold only over a connection. */
  readonly capabilities?: Capabilities | undefined;
  readonly open: () => SessionParts;
}

/** Decides which endpoint a caller gets. */
export interface Router {
  /** `{ show }` asks for the text of the caller's protocol, and shows it one of ours meanwhile. */
  route(hello: Hello): Acceptance | Failure | { readonly show: Protocol | undefined };
  readonly onRefused?: ((hello: Hello, refusal: Failure) => void) | undefined;
}

/** With neither `open` nor a refusal, the caller must send its protocol's text. */
export interface HandshakeResult {
  readonly response: Uint8Array;
  readonly open?: () => SessionParts;
  readonly refusal?: Failure;
}

const CREDENTIALS_TOO_LARGE = notExecuted(
  "RESOURCE_EXHAUSTED",
  `credentials are limited to ${MAX_CREDENTIAL_BYTES} bytes`,
);

export function answerHandshake(hello: Hello, router: Router, limits: Limits): HandshakeResult {
  const { connection, request } = hello;
  const caller = request.capabilities;
  // Our capabilities go only to a caller that stated its own.
  const encode = (match: Match, shown?: Protocol, ours = { features: ROUTING }): Uint8Array => {
    const metadata = caller.features === 0 ? NO_METADATA : writeCapabilities(ours);
    const server = shown && protocolText(shown);
    return writeBytes(defaultLimits, writeHandshakeResponse, { match, server, metadata });
  };

  const routed = request.metadataBytes === Infinity ? CREDENTIALS_TOO_LARGE : router.route(hello);
  if ("show" in routed) return { response: encode("NONE", routed.show) };
  if ("code" in routed) {
    router.onRefused?.(hello, routed);
    // Refuse with BOTH: CLIENT would reveal our protocol, and NONE makes Java's client retry forever.
    return { response: encode("BOTH"), refusal: routed };
  }
  const { binding, capabilities, open } = routed;
  const shown =
    protocolText(binding.protocol).key === request.serverKey ? undefined : binding.protocol;
  const isUsual = !connection.info.isPersistent && !shown && caller.features !== 0;
  if (isUsual && binding.httpResponse) return { response: binding.httpResponse, open };
  const offered = connection.info.isPersistent ? CONTROL | (capabilities?.features ?? 0) : 0;
  const ours = {
    features: ROUTING | (offered & caller.features),
    id: capabilities?.id,
    maxMessageBytes: limits.maxMessageBytes,
    windowCalls: WINDOW_CALLS,
    windowBytes: WINDOW_BYTES,
    endpoint: binding.id,
  };
  const response = encode(shown ? "CLIENT" : "BOTH", shown, ours);
  if (isUsual) binding.httpResponse = response;
  return { response, open };
}
