import { deepStrictEqual } from "node:assert";
import avsc from "avsc";
import { expect } from "vitest";
import { generateFrom } from "../support/generate.js";
import { throughJson } from "../support/json.js";

export const hex = (bytes) =>
  Buffer.from(bytes)
    .toString("hex")
    .replace(/..(?!$)/g, "$& ");

/** Under a tsconfig.json of its own, unless the files have one, so as not to load the project's. */
export const generate = (files) => generateFrom({ "tsconfig.json": "{}", ...files });

/** Generates code for idl/main.ts and any other files, and loads the module of main.ts. */
export async function compile(source, others = {}) {
  const project = await generate({ "main.ts": source, ...others });
  const module = await project.load("main");
  const codec = (name) => module[`${name}Codec`] ?? expect.fail(`no codec for ${name}`);
  return {
    ...project,
    module,
    codec,
    schema: (name) => codec(name).schema,
    field: (name, field) => codec(name).schema.fields.find((one) => one.name === field),
    protocol: (name) => JSON.parse(project.output[`${name}.avpr`]),
    bytes: (name, value) => hex(codec(name).encode(value)),
    /** Each value arrives as it was sent, as JSON too, and avsc reads its bytes to the end. */
    carries(name, ...values) {
      const oracle = avsc.Type.forSchema(codec(name).schema, { wrapUnions: true });
      for (const value of values) {
        const bytes = codec(name).encode(value);
        expect(codec(name).decode(bytes)).toStrictEqual(value);
        expect(oracle.decode(Buffer.from(bytes)).offset).toBe(bytes.length);
        throughJson(codec(name), value);
      }
    },
    refuses(name, value, message) {
      expect(() => codec(name).encode(value)).toThrow(message);
    },
  };
}

export const names = (list) => list.map((one) => one.name ?? one.type ?? one);

/** Sends values that TypeScript's checker draws through each codec. Returns the types without one. */
export function carryDrawnValues(module, types, count: number): string[] {
  const refused = [...types.keys()].filter((name) => !module[`${name}Codec`]);
  for (const [name, draw] of types) {
    const codec = module[`${name}Codec`];
    if (!codec) continue;
    const oracle = avsc.Type.forSchema(codec.schema, { wrapUnions: true });
    for (let seed = 0; seed < count; seed++) {
      const value = draw(seed);
      const bytes = codec.encode(value);
      deepStrictEqual(codec.decode(bytes), value);
      throughJson(codec, value);
      expect(oracle.decode(Buffer.from(bytes)).offset, name).toBe(bytes.length);
    }
  }
  return refused;
}
