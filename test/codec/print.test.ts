import { expect, test } from "vitest";
import { formOf } from "../../src/codec/json-form/form.js";
import { printItem } from "../../src/codec/json-form/print.js";
import { openBytes } from "../../src/codec/json-form/to-json.js";
import { defaultLimits } from "../../src/codec/limits.js";
import { Output } from "../../src/codec/output.js";
import { bytes } from "./bytes.js";

test.each([
  ['"abc"', "string", "06 61 62 63"],
  ["[true,false]", { type: "array", items: "boolean" }, "04 01 00 00"],
  ['{"a":1}', { type: "record", name: "R", fields: [{ name: "a", type: "int" }] }, "02"],
])("%s is held to the limit, though the buffer has room for it", (text, definition, input) => {
  function printWithin(maxMessageBytes: number) {
    const output = new Output();
    output.limits = { ...defaultLimits, maxMessageBytes };
    printItem(output, openBytes(bytes(input)), formOf({ definition, json: {} }));
    return new TextDecoder().decode(output.buffer.subarray(0, output.position));
  }
  expect(printWithin(text.length)).toBe(text);
  expect(() => printWithin(text.length - 1)).toThrow("maxMessageBytes");
});
