import { toHex } from "../codec/protocol-text.js";

export function randomId(): string {
  return toHex(crypto.getRandomValues(new Uint8Array(16)));
}
