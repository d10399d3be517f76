import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { generate } from "rpcgen/compiler";
import { afterAll, beforeAll, expect, test } from "vitest";
import { loadAvro } from "../../src/compiler/avro/index.js";
import { Diagnostics } from "../../src/compiler/diagnostics.js";
import { fullName } from "../../src/compiler/model/types.js";
import { root } from "../cli/project.js";
import { STRICT_FLAGS } from "../support/generate.js";
import { throughJson } from "../support/json.js";
import { Random, randomValue } from "../support/random-values.js";
import { cases, corpus, inCorpus } from "./corpus.js";

const VALUES_PER_TYPE = 25;

const valid = cases.filter((entry) => entry.valid);
let scratch;
const outOf = ({ file }) => join(scratch, file.replace(/\W/g, "-"));

beforeAll(async () => {
  mkdirSync(join(root, ".tmp"), { recursive: true });
  scratch = mkdtempSync(join(root, ".tmp/corpus-"));
  for (const entry of valid) {
    const { inputs, importPaths } = entry;
    await generate({ cwd: corpus, inputs, importPaths, out: outOf(entry) });
  }
  const folders = ["ga4gh", "kaa", "kiji-schema", "parquet-java", "apache-avro/schemas"];
  const inputs = [...folders, "apache-avro/idl/input", "apache-avro/idl/output"];
  const importPaths = [inCorpus("apache-avro/idl/putOnClassPath")];
  await generate({ cwd: corpus, inputs, importPaths, out: join(scratch, "together") });
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test("each file alone, and whole folders together, pass tsc --strict", { timeout: 240_000 }, () => {
  const compilerOptions = { ...STRICT_FLAGS, module: "nodenext" };
  writeFileSync(join(scratch, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  const tsc = [join(root, "node_modules/typescript/bin/tsc"), "-p", scratch];
  const { stdout, status } = spawnSync(process.execPath, tsc, { encoding: "utf8" });
  expect(stdout).toBe("");
  expect(status).toBe(0);
});

test.each(valid)("random values of the types of $file round-trip", async (entry) => {
  const { modules } = loadAvro(entry.inputs, entry, new Diagnostics());
  const exported = await exportsBelow(outOf(entry));
  const codecs = exported.filter(([, value]) => typeof value.encode === "function");
  const makeError = (type, fields) => {
    const isClass = ([name, value]) => name.startsWith(type.name) && typeof value === "function";
    return new (exported.find(isClass)[1])(fields);
  };
  const types = modules.flatMap(({ types, aliases }) => [
    ...types.map((type) => [type, codecs.find(([, it]) => nameOf(it.schema) === fullName(type))]),
    ...aliases.map(({ type, name }) => [type, codecs.find(([key]) => key === `${name}Codec`)]),
  ]);
  expect(types).toHaveLength(codecs.length);
  for (const [type, [name, codec]] of types) {
    const source = { random: new Random(1), makeError };
    for (let round = 0; round < VALUES_PER_TYPE; round++) {
      const value = randomValue(type, source);
      expect(codec.decode(codec.encode(value)), name).toEqual(value);
      throughJson(codec, value);
    }
  }
});

function nameOf({ name, namespace }) {
  return name && fullName({ name, namespace });
}

async function exportsBelow(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".ts"));
  const modules = await Promise.all(files.map((file) => import(join(folder, file))));
  return modules.flatMap((module) => Object.entries(module));
}
