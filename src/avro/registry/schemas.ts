/** The questions to a registry, in Confluent's REST API. */
import { describeValue } from "../../codec/describe.js";
import { DecodeError, LimitError } from "../../codec/index.js";
import { parseSchema } from "../../codec/resolution/parse.js";
import { MAX_SCHEMA_LENGTH, parseSchemaText } from "../../codec/resolution/schema-text.js";
import type { RecordSchema } from "../../codec/resolution/schema.js";
import { parseText, writerForm } from "../canonical-form.js";
import { blameData, isBadData } from "../checks.js";
import { isMissing, RegistryError } from "./errors.js";
import { subjectPath, type Ask } from "./rest-client.js";

interface Stored {
  readonly id: number;
  readonly schema: string;
  readonly schemaType?: string;
  readonly references?: readonly { name: string; subject: string; version: number }[];
}

const MAX_REFERENCES = 1000;
const MAX_VERSIONS_COMPARED = 20;
const UNUSABLE = "the writer's schema cannot be read";

const hasId = ({ id }: Stored): boolean => id === id >>> 0;
const hasSchema = ({ schema, references }: Stored): boolean =>
  typeof schema === "string" && Array.isArray(references ?? []);

/** The schema's `writerForm`. One that is missing or no Avro is the fault of the message. */
export async function fetchSchema(ask: Ask, path: string, id: number): Promise<string> {
  try {
    return await withReferences(ask, await ask(path, hasSchema));
  } catch (error) {
    if (!isMissing(error)) throw error;
    throw new DecodeError(`unknown schema id ${id}: ${error.message}`);
  }
}

async function withReferences(ask: Ask, root: Stored): Promise<string> {
  const names = new Set<string>();
  const texts = new Set<string>();
  let length = 0;
  async function add({ schema, schemaType, references }: Stored): Promise<void> {
    if ((schemaType ?? "AVRO") !== "AVRO") {
      throw new DecodeError(`the writer's schema is ${describeValue(schemaType)}, not Avro`);
    }
    texts.add(schema);
    if ((length += schema.length) > MAX_SCHEMA_LENGTH || texts.size > MAX_REFERENCES) {
      const limit = `${MAX_SCHEMA_LENGTH} characters or ${MAX_REFERENCES} references`;
      throw new LimitError(`the writer's schema is over the limit of ${limit}`);
    }
    for (const reference of references ?? []) {
      const subject = blameData(UNUSABLE, () => subjectPath(reference.subject));
      if (names.has(reference.name)) continue;
      names.add(reference.name);
      await add(await ask(`${subject}/versions/${Number(reference.version)}`, hasSchema));
    }
  }
  await add(root);
  // As the fields of one record they know each other's names, and printing the first joins them.
  return blameData(UNUSABLE, () => {
    const fields = [...texts].map((text, at) => ({ name: `${at}`, type: parseSchemaText(text) }));
    return writerForm((parseSchema({ type: "record", fields }) as RecordSchema).fields[0]!.type);
  });
}

export async function registerSchema(ask: Ask, subject: string, schema: string): Promise<number> {
  return (await ask(`${subjectPath(subject)}/versions`, hasId, { schema })).id;
}

export async function lookUpSchema(ask: Ask, subject: string, schema: string): Promise<number> {
  const path = subjectPath(subject);
  try {
    return (await ask(path, hasId, { schema })).id;
  } catch (error) {
    if (!isMissing(error)) throw error;
    const id = await findEquivalent(ask, path, writerForm(parseText(schema)));
    if (id !== undefined) return id;
    const message = `the codec's schema is not registered under the subject ${JSON.stringify(subject)}: register it, or pass { register: true }`;
    const { errorCode } = error;
    throw new RegistryError("NOT_FOUND", message, { status: 404, errorCode, cause: error });
  }
}

/** A registry misses a schema that was given to it with other comments, or with references. */
async function findEquivalent(ask: Ask, path: string, form: string): Promise<number | undefined> {
  const versions = await ask<number[]>(`${path}/versions`, Array.isArray).catch(skip);
  for (const version of versions?.slice(-MAX_VERSIONS_COMPARED).reverse() ?? []) {
    const stored = await ask(`${path}/versions/${Number(version)}`, hasSchema).catch(skip);
    if (stored && hasId(stored) && (await withReferences(ask, stored).catch(skip)) === form) {
      return stored.id;
    }
  }
  return undefined;
}

/** For `catch`: passes over a version that is gone, or is no Avro. */
function skip(error: unknown): undefined {
  if (!isBadData(error) && (error as RegistryError).status !== 404) throw error;
}
