/** Prints a container file by the schema in it, in the JSON of `rpcgen call`. */
import { parseText } from "../avro/canonical-form.js";
import { readHeader } from "../avro/container/blocks.js";
import { Input, type FileSource } from "../avro/container/input.js";
import { readRecords } from "../avro/container/read.js";
import type { Read } from "../codec/codec.js";
import { stringifyJson, type Json } from "../codec/json.js";
import { defaultLimits } from "../codec/limits.js";
import { parseSchemaText } from "../codec/resolution/schema-text.js";
import { readJson } from "./remote/read-json.js";
import { isOutputRead, printRemoteText } from "./report.js";

const BATCH_LENGTH = 2 ** 16;

export async function printFileSchema(source: FileSource): Promise<void> {
  const input = new Input(source);
  const { schema } = await readHeader(input).finally(() => input.close());
  printRemoteText(stringifyJson(parseSchemaText(schema), "  "));
}

export async function printRecords(source: FileSource): Promise<void> {
  let batch = "";
  function flush(): Promise<boolean> {
    if (batch !== "") printRemoteText(batch.slice(0, -1));
    batch = "";
    return isOutputRead();
  }
  try {
    for await (const records of readRecords(source, defaultLimits, readerFor)) {
      for (const record of records) {
        batch += `${stringifyJson(record)}\n`;
        if (batch.length > BATCH_LENGTH && !(await flush())) return;
      }
      if (!(await flush())) return;
    }
  } catch (error) {
    await flush();
    throw error;
  }
}

function readerFor(text: string): Read<Json> {
  const schema = parseText(text);
  return (reader) => readJson(reader, schema);
}
