// Node takes about a millisecond to load each module, so what a program imports at run time is
// joined into a few files. The command and the compiler use the modules that tsc wrote.
import { readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";

const OUT = "./dist/bundle";
const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.values(exports).filter((entry) => entry.default?.startsWith(OUT));

rmSync(OUT, { recursive: true, force: true });

export default {
  input: {
    ...Object.fromEntries(
      entries.map((entry) => [basename(entry.default, ".js"), entry.types.replace(/d\.ts$/, "js")]),
    ),
    // No export. It puts the client in files of its own, so that a page's bundler drops the server.
    "web-client": "./dist/service/web-client.js",
  },
  external: /^(node:|@opentelemetry\/)/,
  output: { dir: OUT, minifyInternalExports: false, hoistTransitiveImports: false },
};
