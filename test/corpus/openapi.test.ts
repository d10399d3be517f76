import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, test } from "vitest";
import { loadAvro } from "../../src/compiler/avro/index.js";
import { Diagnostics } from "../../src/compiler/diagnostics.js";
import { printOpenApi } from "../../src/compiler/openapi/index.js";
import { root } from "../cli/project.js";
import { documentOf } from "../support/json.js";
import { cases } from "./corpus.js";

const validator = new Validator();

const withProtocols = cases
  .filter(({ valid }) => valid)
  .map((entry) => ({ ...entry, ...loadAvro(entry.inputs, entry, new Diagnostics()) }))
  .filter(({ modules }) => modules.some(({ protocols }) => protocols.length > 0));

test.each(withProtocols)("a validator accepts the document of $file", async ({ modules }) => {
  expect(await validator.validate(documentOf(modules))).toEqual({ valid: true });
});

test("and that of idl/", async () => {
  const text = await printOpenApi({ cwd: root, inputs: ["idl"] }, new Diagnostics());
  const document = JSON.parse(text);
  expect(await validator.validate(document)).toEqual({ valid: true });
  expect(Object.keys(document.paths)).toContain("/Bank/withdraw");
});
