/** How a client sets up its connections to one server, with the features that take part. */
import type { Metadata } from "../codec/metadata.js";
import type { Protocol } from "../codec/protocol.js";
import { onceTickets } from "../features/at-most-once/client.js";
import { RETRY_CACHE } from "../features/at-most-once/ticket.js";
import { adaptToServer } from "../features/evolution/client.js";
import { withToken } from "../features/fencing/fencing.js";
import type { Dial } from "../runtime/client/connection.js";
import { FramedConnection, type ConnectionSetup } from "../runtime/client/framed-connection.js";
import { ClientHandshake, type HandshakeOptions } from "../runtime/client/handshake.js";
import type { LinkSettings } from "../runtime/client/link.js";
import type { Pipe } from "../runtime/transport/pipe.js";
import type { Timeouts } from "../runtime/transport/watchdog.js";
import { CONTROL, ROUTING } from "../runtime/wire/capabilities.js";
import type { Address } from "../transports/address.js";
import { gatherUpload } from "../transports/gather-upload.js";
import type { HeadersSource } from "../transports/http/call-headers.js";
import type { HttpSetup } from "../transports/http/connection.js";
import type { Ask } from "./changing-options.js";

export interface Dialing {
  readonly protocol: Protocol;
  readonly address: Address;
  readonly settings: LinkSettings & Timeouts;
  readonly clientId: string;
  readonly credentials?: Metadata | Ask | undefined;
  readonly headers?: HeadersSource;
  readonly fencingToken?: bigint | undefined;
  readonly onServerProtocol?: ((text: Uint8Array) => void) | undefined;
}

function handshakeFor(dialing: Dialing, features: number): ClientHandshake {
  const { protocol, address, settings, clientId, fencingToken, onServerProtocol } = dialing;
  const { endpoint } = address;
  const options: HandshakeOptions = {
    protocol,
    capabilities: { features, id: clientId, maxMessageBytes: settings.maxMessageBytes, endpoint },
    needs: endpoint && `choose "${endpoint}"`,
    adaptTo(text) {
      onServerProtocol?.(text);
      return adaptToServer(protocol, text);
    },
  };
  return new ClientHandshake(withToken(options, fencingToken));
}

/** For any transport that is a `Pipe`. */
export function pipeSetup(dialing: Dialing, features = 0): ConnectionSetup {
  const { address, settings, credentials } = dialing;
  const handshake = handshakeFor(dialing, CONTROL | RETRY_CACHE | ROUTING | features);
  return {
    address: address.text,
    settings,
    handshake,
    credentials,
    gather: gatherUpload,
    ticketsFor: onceTickets,
  };
}

export function httpSetup(dialing: Dialing): HttpSetup {
  const { address, settings, credentials, headers } = dialing;
  const handshake = handshakeFor(dialing, ROUTING);
  return { address: address.text, settings, handshake, credentials, headers };
}

export function dialPipe(dialing: Dialing, open: () => Pipe): Dial {
  const setup = pipeSetup(dialing);
  return (owner) => new FramedConnection(open(), owner, setup);
}
