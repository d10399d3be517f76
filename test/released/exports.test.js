import { writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { describe, expect, inject, test } from "vitest";
import { importIn, manifestIn } from "./projects.js";

/** The names that the entries declare, types included, and the public members of each. */
function declaredNames(project, entries) {
  const file = join(project, "entries.ts");
  writeFileSync(file, entries.map((entry) => `import {} from "${entry}";\n`).join(""));
  const program = ts.createProgram([file], { module: ts.ModuleKind.NodeNext, types: [] });
  const checker = program.getTypeChecker();
  return program.getSourceFile(file).statements.flatMap(({ moduleSpecifier }) => {
    const module = checker.getSymbolAtLocation(moduleSpecifier);
    expect(module, `the types of ${moduleSpecifier.text}`).toBeDefined();
    return checker.getExportsOfModule(module).flatMap((symbol) => {
      const name = `${moduleSpecifier.text} ${symbol.name}`;
      const members = checker.getDeclaredTypeOfSymbol(symbol).getProperties();
      // Private members and those with a symbol for a key have numbered names.
      const named = members.filter((member) => !/^(#|__[#@])/.test(member.name));
      return [name, ...named.map((member) => `${name}.${member.name}`)];
    });
  });
}

describe.each(inject("releases"))("$commit", ({ old, today }) => {
  const paths = Object.keys(manifestIn(old).exports);
  const entries = paths.filter((path) => !path.endsWith(".json")).map((p) => `rpcgen${p.slice(1)}`);

  test("every entry and command still exists", () => {
    const { exports, bin } = manifestIn(today);
    expect(Object.keys(exports)).toEqual(expect.arrayContaining(paths));
    expect(Object.keys(bin)).toEqual(expect.arrayContaining(Object.keys(manifestIn(old).bin)));
  });

  test.each(entries)("%s still exports each value", async (entry) => {
    const [theirs, ours] = await Promise.all([old, today].map((at) => importIn(at, entry)));
    const kinds = (module) => Object.keys(theirs).map((name) => [name, typeof module[name]]);
    expect(kinds(theirs)).not.toEqual([]);
    expect(kinds(ours)).toEqual(kinds(theirs));
  });

  test("every type and member is still declared", () => {
    const theirs = declaredNames(old, entries);
    const ours = new Set(declaredNames(today, entries));
    expect(theirs).toContain("rpcgen RpcServiceOptions.maxQueuedCalls");
    expect(theirs.filter((name) => !ours.has(name))).toEqual([]);
  });
});
