import { expect, test } from "vitest";
import { hex } from "../codec/bytes.js";
import { generateFrom } from "../support/generate.js";
import { documentOf, replyChecker, throughJson } from "../support/json.js";
import { avscType, randomSchema, toAvsc } from "../support/random-schemas.js";
import { Random, randomValue } from "../support/random-values.js";

const random = new Random(3);
const schemas = Array.from({ length: 60 }, (_, at) => randomSchema(`R${at}`, random));
const project = await generateFrom({ "all.avsc": JSON.stringify(schemas) });
const generated = await project.load("all");
const cases = schemas.map((schema, at) => {
  const type = project.modules[0].types.find(({ name }) => name === `R${at}`);
  const values = Array.from({ length: 12 }, () => randomValue(type, { random }));
  return { schema, type, values, codec: generated[`R${at}Codec`] };
});

test("random values have avsc's bytes, and come back equal", () => {
  for (const { schema, type, values, codec } of cases) {
    const oracle = avscType(schema);
    expect(avscType(codec.schema).fingerprint()).toEqual(oracle.fingerprint());
    for (const value of values) {
      const expected = oracle.toBuffer(toAvsc(type, value));
      expect(hex(codec.encode(value))).toBe(hex(expected));
      expect(codec.decode(expected)).toStrictEqual(value);
    }
  }
});

test("they come back equal through JSON, which fits the OpenAPI document", () => {
  const messages = cases.map(({ type }) => ({
    name: type.name,
    key: type.name,
    parameters: [],
    response: type,
    errors: [],
  }));
  const protocol = { name: "All", namespace: "", types: [], messages };
  const checkReply = replyChecker(documentOf([{ protocols: [protocol] }]));
  for (const { type, values, codec } of cases) {
    const replies = values.map((value) => throughJson(codec, value));
    checkReply(`/All/${type.name}`, 200, "application/json", replies);
  }
});

test("truncated input is always refused", () => {
  for (const { values, codec } of cases) {
    const whole = codec.encode(values[0]);
    for (let end = 0; end < whole.length; end += 1 + (end >> 4)) {
      expect(() => codec.decode(whole.subarray(0, end))).toThrow(/^invalid Avro data/);
    }
  }
});

test("corrupt input gives a value of the schema, or one of the decoder's own errors", () => {
  const outcomes = new Set<string>();
  for (const { values, codec } of cases) {
    for (const value of values) {
      const corrupt = codec.encode(value);
      corrupt[random.below(corrupt.length)] = random.below(256);
      try {
        codec.encode(codec.decode(corrupt));
        outcomes.add("value");
      } catch (error) {
        outcomes.add(error.name);
      }
    }
  }
  outcomes.delete("LimitError");
  expect([...outcomes].sort()).toEqual(["DecodeError", "value"]);
});

test("the output compiles", async () => {
  expect(await project.typeErrors()).toEqual([]);
});
