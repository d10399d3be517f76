import { md5 } from "./md5.js";
import type { Protocol } from "./protocol.js";

/** A protocol as Avro's handshake names it. */
export interface ProtocolText {
  /** UTF-8. */
  readonly text: Uint8Array;
  readonly hash: Uint8Array;
}

const DIGITS = "0123456789abcdef";

const texts = new WeakMap<Protocol, ProtocolText & { readonly key: string }>();

/** `key` is the hash in hexadecimal. */
export function protocolText(protocol: Protocol): ProtocolText & { readonly key: string } {
  let known = texts.get(protocol);
  if (known === undefined) {
    const text = new TextEncoder().encode(protocol.text);
    const hash = md5(text);
    texts.set(protocol, (known = { text, hash, key: toHex(hash) }));
  }
  return known;
}

/** Every handshake has hashes to convert, so this makes one flat string and no others. */
export function toHex(bytes: Uint8Array): string {
  const codes = [];
  for (const byte of bytes) codes.push(DIGITS.charCodeAt(byte >> 4), DIGITS.charCodeAt(byte & 15));
  return String.fromCharCode(...codes);
}
