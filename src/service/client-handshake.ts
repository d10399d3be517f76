import type { Limits } from "../codec/limits.js";
import type { Protocol } from "../codec/protocol.js";
import { adaptToServer } from "../features/evolution/client.js";
import { withToken } from "../features/fencing/fencing.js";
import { ClientHandshake, type HandshakeOptions } from "../runtime/client/handshake.js";
import type { Metadata } from "../runtime/wire/metadata.js";
import type { Address } from "../transports/address.js";

export interface ClientIdentity {
  readonly protocol: Protocol;
  readonly address: Address;
  readonly settings: Limits;
  readonly clientId: string;
  readonly credentials?: Metadata | undefined;
  readonly fencingToken?: bigint | undefined;
  readonly onServerProtocol?: ((text: Uint8Array) => void) | undefined;
}

/** A client's handshake with one server, with the features that take part in it. */
export function handshakeFor(client: ClientIdentity, features: number): ClientHandshake {
  const { protocol, address, settings, clientId, credentials, onServerProtocol } = client;
  const { endpoint } = address;
  const options: HandshakeOptions = {
    protocol,
    capabilities: { features, id: clientId, maxMessageBytes: settings.maxMessageBytes, endpoint },
    credentials,
    needs: endpoint && `choose "${endpoint}"`,
    adaptTo(text) {
      onServerProtocol?.(text);
      return adaptToServer(protocol, text);
    },
  };
  return new ClientHandshake(withToken(options, client.fencingToken));
}
