import type { Limits } from "../codec/limits.js";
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
import type { Ask } from "./changing-options.js";

export interface ClientIdentity {
  readonly protocol: Protocol;
  readonly address: Address;
  readonly settings: Limits;
  readonly clientId: string;
  readonly credentials?: Metadata | Ask | undefined;
  readonly fencingToken?: bigint | undefined;
  readonly onServerProtocol?: ((text: Uint8Array) => void) | undefined;
}

export interface PipeDialing extends ClientIdentity {
  readonly settings: LinkSettings & Timeouts;
}

/** A client's handshake with one server, with the features that take part in it. */
export function handshakeFor(client: ClientIdentity, features: number): ClientHandshake {
  const { protocol, address, settings, clientId, onServerProtocol } = client;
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
  return new ClientHandshake(withToken(options, client.fencingToken));
}

/** For any transport that is a `Pipe`. */
export function pipeSetup(dialing: PipeDialing, features = 0): ConnectionSetup {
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

export function dialPipe(dialing: PipeDialing, open: () => Pipe, features?: number): Dial {
  const setup = pipeSetup(dialing, features);
  return (owner) => new FramedConnection(open(), owner, setup);
}
