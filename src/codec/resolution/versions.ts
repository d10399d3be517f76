import type { Json } from "../json.js";
import { planTranscoding, type Transcoder } from "./index.js";
import { parseSchema } from "./parse.js";
import { MAX_SCHEMA_LENGTH, parseSchemaText } from "./schema-text.js";
import type { Schema } from "./schema.js";

const MAX_VERSIONS = 64;

/** Plans from writers' schemas to one reader's, and keeps the plans that were last used. */
export function planVersions(
  readerSchema: () => Json,
  key: string,
): (writerSchema: unknown) => Transcoder | undefined {
  const versions = new Map<string, Transcoder | undefined>();
  let reader: Schema | undefined;
  let length = 0;
  return (writerSchema) => {
    const text = toText(writerSchema);
    let transcoder = versions.get(text);
    if (!versions.delete(text)) {
      reader ??= parseSchema(readerSchema());
      transcoder = planTranscoding(parseSchema(parseSchemaText(text)), reader, key);
      length += text.length;
    }
    versions.set(text, transcoder);
    for (const oldest of versions.keys()) {
      if (versions.size <= MAX_VERSIONS && length <= MAX_SCHEMA_LENGTH) break;
      versions.delete(oldest);
      length -= oldest.length;
    }
    return transcoder;
  };
}

/** A string is JSON text, unless it is a type's name such as `long`. */
export function toText(schema: unknown): string {
  if (typeof schema === "string" && !/^\w+$/.test(schema)) return schema;
  // Only a default can be a bigint, and the writer's defaults play no part.
  return JSON.stringify(schema ?? null, (_key, value: unknown) =>
    typeof value === "bigint" ? String(value) : value,
  );
}
