import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { newProject, rpcgen } from "./projects.js";
import { ROOT } from "./releases.js";

describe.each(inject("releases"))("$commit", ({ old, today }) => {
  test("today's compiler replaces and removes what it listed, and nothing else", async () => {
    const project = newProject(ROOT);
    onTestFinished(() => rmSync(project, { recursive: true, force: true }));
    const path = (name) => join(project, name);
    cpSync(join(old, "generated"), path("generated"), { recursive: true });

    // Clock loses its input. So does Probe, whose .avpr was edited. Zoo changes.
    for (const name of ["clock.avpr", "probe.ts", "shapes.ts"]) rmSync(path(`idl/${name}`));
    appendFileSync(path("generated/Probe.avpr"), "// edited\n");
    writeFileSync(path("generated/mine.ts"), "export {};\n");
    const zoo = readFileSync(path("idl/zoo.avdl"), "utf8");
    writeFileSync(path("idl/zoo.avdl"), zoo.replace("void feed", "void water"));

    await rpcgen(today, ["generate"], project);
    const kept = [".rpcgen-files", "Probe.avpr", "Zoo.avpr", "mine.ts", "money.ts", "zoo.ts"];
    expect(readdirSync(path("generated")).sort()).toEqual(kept);
    for (const name of ["Zoo.avpr", "zoo.ts"]) {
      expect(readFileSync(path(`generated/${name}`), "utf8")).toContain("water");
    }
  });
});
