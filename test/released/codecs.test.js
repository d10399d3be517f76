import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { describe, expect, inject, test } from "vitest";
import { animal, animalWithNumbers, everything, samples, tick } from "./app/values.js";
import { importIn } from "./projects.js";

const CODECS = [
  ["generated/shapes", "EverythingCodec", everything],
  ["generated/zoo", "AnimalCodec", animal],
  ["generated-numbers/zoo", "AnimalCodec", animalWithNumbers],
  ["generated/clock", "TickCodec", tick],
];

const hex = (bytes) => Buffer.from(bytes).toString("hex");

describe.each(inject("releases"))("$commit", ({ old, ...projects }) => {
  describe.each(["today", "upgraded"])("%s", (side) => {
    const both = (path) => Promise.all([old, projects[side]].map((at) => importIn(at, path)));

    test.each(CODECS)("%s: %s has the same bytes and values", async (module, name, values) => {
      const [theirs, ours] = (await both(`./out/${module}.js`)).map((exports) => exports[name]);
      const resolved = ours.resolve(theirs.schema);
      for (const value of samples(values, 300)) {
        const bytes = theirs.encode(value);
        expect(hex(ours.encode(value))).toBe(hex(bytes));
        assert.deepEqual(ours.decode(bytes), value);
        assert.deepEqual(resolved.decode(bytes), value);
      }
    });

    test.each(globSync("out/generated*/*.js", { cwd: old }))(
      "%s keeps its exports, schemas and protocol text",
      async (path) => {
        const [theirs, ours] = await both(`./${path}`);
        const pinned = (exports) =>
          Object.keys(theirs).map((name) => {
            const value = exports[name];
            return [name, typeof value, JSON.stringify(value?.schema), value?.text];
          });
        expect(Object.keys(theirs)).not.toEqual([]);
        expect(pinned(ours)).toEqual(pinned(theirs));
      },
    );
  });

  test("both compilers write the same .avpr files", () => {
    const paths = ["Clock", "Probe", "Zoo"].map((name) => `generated/${name}.avpr`);
    const texts = (project) => paths.map((path) => readFileSync(join(project, path), "utf8"));
    expect(texts(projects.today)).toEqual(texts(old));
  });
});
