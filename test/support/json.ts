/** Checks JSON against the values that it stands for, and against the OpenAPI document. */
import { deepStrictEqual, fail } from "node:assert";
import { Ajv2020 } from "ajv/dist/2020.js";
import { fromJson, toJson } from "rpcgen/json";
import { formOf } from "../../src/codec/json-form/form.js";
import { printItem } from "../../src/codec/json-form/print.js";
import { openBytes } from "../../src/codec/json-form/to-json.js";
import { writeBytes } from "../../src/codec/writer-pool.js";
import { Diagnostics } from "../../src/compiler/diagnostics.js";
import { openApiDocument } from "../../src/compiler/openapi/document.js";

/** Returns the JSON, as it is after a trip through text. */
export function throughJson(codec, value) {
  const json = JSON.parse(JSON.stringify(toJson(codec, value)));
  deepStrictEqual(fromJson(codec, json), value);
  deepStrictEqual(JSON.parse(printed(codec, value)), json);
  return json;
}

/** The text that a server sends for it. */
function printed(codec, value) {
  const reader = openBytes(codec.encode(value));
  const print = (writer) => printItem(writer, reader, formOf(codec));
  return Buffer.from(writeBytes(codec.limits, print, undefined)).toString();
}

export function documentOf(modules) {
  const protocols = modules.flatMap((module) => module.protocols);
  return JSON.parse(JSON.stringify(openApiDocument(protocols, new Diagnostics())));
}

/** Gives a function that throws unless the document allows that answer from that path. */
export function replyChecker(document) {
  const ajv = new Ajv2020({
    strict: false,
    validateFormats: false,
    ownProperties: true,
    inlineRefs: false,
    code: { optimize: false },
  });
  ajv.addSchema(document, "document");
  return (path: string, status: number, type: string | null, values: unknown[]) => {
    const { responses } = document.paths[path].post;
    const key = status in responses ? status : "default";
    if (type === null) return deepStrictEqual([responses[key].content, values], [undefined, []]);
    const steps = ["paths", path, "post", "responses", key, "content", type, "schema"];
    const pointer = steps.map((step) => encodeURIComponent(`${step}`.replaceAll("/", "~1")));
    const validate = ajv.getSchema(`document#/${pointer.join("/")}`);
    for (const value of values) {
      if (!validate(value)) fail(`${JSON.stringify(value)}: ${ajv.errorsText(validate.errors)}`);
    }
  };
}
