// Node takes about a millisecond to load each module, so what a program imports at run time is
// joined into a few files. The command and the compiler use the modules that tsc wrote.
//
// Node loads the ES bundle for `require` too ("module-sync"), as do bundlers ("module"). The
// CommonJS bundle is for loaders that cannot, such as Jest's.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const ES = "./dist/bundle";
const CJS = "./dist/cjs";
const NOT_RUN_TIME = /^(cli|compiler|integrations[\\/](bundlers|vite))\b/;
const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.values(exports).filter((entry) => entry.default?.startsWith(ES));
const moduleOf = (entry, root) => entry.require.types.replace(CJS, root).replace(/d\.ts$/, "js");

for (const folder of [ES, CJS]) rmSync(folder, { recursive: true, force: true });

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** One tree of types serves both kinds of module, or TypeScript would see each class twice. */
function writeTypes() {
  for (const name of readdirSync("dist", { recursive: true })) {
    if (!name.endsWith(".d.ts") || NOT_RUN_TIME.test(name)) continue;
    const text = readFileSync(join("dist", name), "utf8");
    // A protocol's type mentions the codec's classes, and must fit another installed version's.
    write(join(CJS, name), /^codec\b/.test(name) ? text.replace(/^ *#private;\r?\n/gm, "") : text);
  }
  write(join(CJS, "package.json"), '{ "type": "commonjs", "sideEffects": false }\n');
  for (const entry of entries) {
    const references = readFileSync(entry.require.types, "utf8").match(/^\/\/\/.*\s+/gm) ?? [];
    write(entry.types, `${references.join("")}export * from "${moduleOf(entry, "../cjs")}";\n`);
  }
}

// Only `createRequire` is given it. Rollup's own stand-in would take jsdom for a browser.
const ownPath = {
  name: "own-path",
  resolveImportMeta: (property) => (property === "url" ? "__filename" : null),
};
// Every program loads all of the codec but its JSON. Rollup would cut it anew for each entry that needs a part.
const manualChunks = (id) =>
  /dist[\\/]codec[\\/](?!index\.js|json-form)[^.]*\.js$/.test(id) ? "codec-parts" : undefined;
const output = { minifyInternalExports: false, hoistTransitiveImports: false, manualChunks };

export default {
  input: {
    ...Object.fromEntries(
      entries.map((entry) => [basename(entry.default, ".js"), moduleOf(entry, "./dist")]),
    ),
    // No export. It puts the client in files of its own, so that a page's bundler drops the server.
    "web-client": "./dist/service/web-client.js",
  },
  external: /^(node:|@opentelemetry\/)/,
  plugins: [{ name: "types", buildEnd: writeTypes }],
  output: [
    { ...output, dir: ES },
    { ...output, dir: CJS, format: "cjs", dynamicImportInCjs: false, plugins: [ownPath] },
  ],
};
