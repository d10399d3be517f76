import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, test } from "vitest";
import { tsc } from "./projects.js";

describe.each(inject("releases"))("$commit", { timeout: 180_000 }, ({ checkout, upgraded }) => {
  test("the code that it generates passes strict tsc on today's package", async () => {
    expect(await tsc(upgraded, "--noEmit")).toBe("");
  });

  test("so do its examples", async () => {
    const folder = join(upgraded, "programs");
    const include = ["idl", "generated", "examples"];
    for (const path of include)
      cpSync(join(checkout, path), join(folder, path), { recursive: true });
    const config = JSON.parse(readFileSync(join(checkout, "tsconfig.json"), "utf8"));
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ ...config, include }));
    expect(await tsc(folder, "--noEmit")).toBe("");
  });
});
