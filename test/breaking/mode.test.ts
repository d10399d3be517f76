import { expect, test } from "vitest";
import { checkAgainst } from "../../src/compiler/compatibility/check.js";
import { bank, breaking, BROKEN, OLD } from "./projects.js";
import { writeFiles } from "./support.js";

const data = (fields) => `schema A; record A { string id; ${fields} }`;
const folderOf = (before, after) => writeFiles({ "old/a.avdl": before, "idl/a.avdl": after });

test.each([
  ["a new field", data(""), data("int n;"), ["old-data"], []],
  ["a removed field", data("int n;"), data(""), [], ["new-data"]],
  ["a wider type", data("int n;"), data("long n;"), [], ["new-data"]],
  ["another type", data("int n;"), data("string n;"), ["old-data"], ["new-data"]],
  ["an aliased field", data("int n;"), data('int @aliases(["n"]) m;'), [], ["new-data"]],
  ["a new field in a result", OLD, BROKEN, ["new-client"], []],
  ["a removed field in a result", BROKEN, OLD, [], ["old-client"]],
  ["a new parameter", bank("", "void f();"), bank("", "void f(int n);"), ["old-client"], []],
  ["a removed method", bank("", "void f();"), OLD, ["old-client"], []],
])("%s breaks in its own direction", async (_, before, after, backward, forward) => {
  const cwd = folderOf(before, after);
  async function broken(mode) {
    const { errors, findings } = await checkAgainst("old", { cwd }, mode);
    expect(errors).toEqual([]);
    return findings.flatMap(({ severity, affects }) => (severity === "error" ? affects : []));
  }
  expect([await broken("backward"), await broken("forward")]).toEqual([backward, forward]);
  expect(await broken(undefined)).toEqual([...backward, ...forward]);
});

test("--mode decides the exit code", () => {
  const cwd = folderOf(data("int n;"), data(""));
  const statusOf = (mode) => breaking(cwd, ["--against", "old", "--mode", mode]).status;
  expect(["backward", "forward"].map(statusOf)).toEqual([0, 1]);
});
