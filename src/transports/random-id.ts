import { toHex } from "../codec/protocol-text.js";

/** Not for a module's top level or a constructor: edge hosts give random values only to a request. */
export function randomId(): string {
  return toHex(crypto.getRandomValues(new Uint8Array(16)));
}
