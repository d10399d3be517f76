/** Plans for reading what a peer wrote with its own version of a protocol. */
import type { Read } from "../../codec/codec.js";
import { planTranscoding, readTranscoded } from "../../codec/resolution/index.js";
import { parseOwnProtocol, parseProtocol } from "../../codec/resolution/parse.js";
import type { ParsedMessage, ParsedProtocol } from "../../codec/resolution/parse.js";
import { memoize, streamedItems, type Schema } from "../../codec/resolution/schema.js";

export const parseOwn = /* @__PURE__ */ memoize(parseOwnProtocol);

export function parsePeer(text: Uint8Array): ParsedProtocol {
  return parseProtocol(new TextDecoder().decode(text));
}

/** Where the schemas agree, or `writer` is absent, this is `read` itself: the fast path. */
export function translate<T>(
  read: Read<T>,
  schemas: { writer: Schema | undefined; reader: Schema | undefined; key: string },
): Read<T> {
  const { writer, reader, key } = schemas;
  const transcoder = writer && reader && planTranscoding(writer, reader, key);
  return transcoder ? (input) => readTranscoded(input, transcoder, read) : read;
}

export function uploadedItems(message: ParsedMessage | undefined): Schema | undefined {
  if (message?.request.kind !== "record") return undefined;
  return message.request.fields.map(({ type }) => streamedItems(type)).find(Boolean);
}
