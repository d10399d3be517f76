import { expect, test } from "vitest";
import { stringifyJson } from "../../src/codec/json.js";
import { schemaJson } from "../../src/compiler/model/avro-json.js";
import { generateFrom } from "../support/generate.js";

/** Each record refers to the next, and the last to `end`. */
function chain(length: number, end: string) {
  const next = (at: number) => (at + 1 < length ? `T${at + 1}` : end);
  const records = Array.from({ length }, (_, at) => `record T${at} { ${next(at)}? next = null; }`);
  return generateFrom({ "chain.avdl": `protocol Chain { ${records.join("\n")} }` });
}

const size = ({ output }) => Object.values(output).join("").length;

test.each([
  ["chain", "int", ["T0"]],
  ["cycle", "T0", ["Chain", "T0"]],
])("the output for a long %s grows in step with it", async (_, end, tooDeep) => {
  const [small, large] = [await chain(200, end), await chain(2000, end)];
  expect(small.warnings).toEqual([]);
  expect(large.warnings).toEqual(
    tooDeep.map((name) => expect.stringMatching(`^"${name}" will work only with the very same`)),
  );
  expect(size(large) / size(small)).toBeLessThan(12);
  expect(JSON.parse(large.output["Chain.avpr"]).protocol).toBe("Chain");
  const schema = stringifyJson(schemaJson(large.modules[0].types[0]));
  expect(JSON.parse(schema).name).toBe("T0");
});

test("a deep chain's protocol lists used types first, so that other parsers need not nest", async () => {
  const project = await chain(100, "int");
  const { types } = JSON.parse((await project.load("chain")).ChainProtocol.text);
  expect(types.map(({ name }) => name)).toEqual(Array.from(types, (_, at) => `T${99 - at}`));
  expect(types).toHaveLength(100);
});
