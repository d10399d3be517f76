import { runInNewContext } from "node:vm";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { ROOT } from "../support/generate.js";

test("the core alone makes calls and streams, with no process and no Buffer", async () => {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: ["test/runtime/core-alone.js"],
    alias: { "rpcgen/codec": "./src/codec/index.ts" },
    bundle: true,
    globalName: "program",
    metafile: true,
    write: false,
  });
  const folders = Object.keys(metafile.inputs).flatMap(
    (file) => /^src\/(\w+)/.exec(file)?.[1] ?? [],
  );
  expect(new Set(folders)).toEqual(new Set(["codec", "runtime"]));

  const host = { setTimeout, clearTimeout, performance, TextEncoder, TextDecoder };
  const result = await runInNewContext(`${outputFiles[0].text}; program.run()`, host);
  expect(JSON.parse(result)).toEqual({
    notes: ["told"],
    answers: ["é", "declared", "INTERNAL"],
    lengths: ["1", "700000", "0"],
    reported: ["undeclared"],
  });
});
