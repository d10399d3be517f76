import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { afterAll } from "vitest";

const file = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Bundles a module with the runtime's source, so that Node can load it by itself. */
export function bundled(module: URL) {
  const folder = mkdtempSync(join(tmpdir(), "rpcgen cores "));
  afterAll(() => rmSync(folder, { recursive: true }));
  const outfile = join(folder, `${basename(module.pathname, ".ts")}.mjs`);
  buildSync({
    entryPoints: [fileURLToPath(module)],
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    alias: {
      rpcgen: file("../../src/service/index.ts"),
      "rpcgen/web": file("../../src/service/web.ts"),
      "rpcgen/codec": file("../../src/codec/index.ts"),
      "rpcgen/cluster": file("../../src/addons/cluster/index.ts"),
      "rpcgen/threads": file("../../src/addons/threads/index.ts"),
    },
  });
  return pathToFileURL(outfile);
}
