import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

/** The folders of src that run in a user's program. Each imports only those after it. */
const LAYERS = ["addons", "service", "features", "transports", "runtime", "codec"];
/** The same within src/runtime. The first two also keep apart from each other. */
const CORE = ["server", "client", "streams", "transport", "wire", "base"];
const TOOLS = ["cli", "compiler", "integrations"];
const DATA = "avro";

const into = (folders) => `\\.\\./(${folders.join("|")})/`;
const above = (layer) => into([...TOOLS, DATA, ...LAYERS.slice(0, LAYERS.indexOf(layer))]);
const PACKAGES = "^(?!\\.|node:)";
const PACKAGES_AND_NODE = "^[^.]";

const forbid = (files, patterns, message) => ({
  files: [files],
  rules: {
    "no-restricted-imports": ["error", { patterns: [{ regex: patterns.join("|"), message }] }],
  },
});

const coreFolder = (files, higher, ...more) =>
  forbid(
    `src/runtime/${files}`,
    [PACKAGES_AND_NODE, above("runtime"), into(higher), ...more],
    "The core imports only the codec and its own lower folders.",
  );

/** What a browser has too, such as `URL` and `TextDecoder`, and is no timer or clock. */
const isPortable = (name) =>
  name in globals.browser && !/^(set|clear|queue|performance$)/.test(name);

export default defineConfig(
  globalIgnores(["**/dist", "**/.tmp", "test/golden"]),
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { "no-eval": "error", "no-new-func": "error", eqeqeq: ["error", "smart"] },
  },
  {
    files: ["src/**/*.ts"],
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "no-restricted-globals": ["error", "Proxy"],
    },
  },
  forbid(
    "src/compiler/**",
    [into(["cli", "integrations", ...LAYERS.slice(0, -1)])],
    "The compiler imports only the codec.",
  ),
  forbid(
    `src/${DATA}/**`,
    [PACKAGES, into([...TOOLS, ...LAYERS.slice(0, -1)])],
    "Avro data imports only Node and the codec.",
  ),
  forbid("src/codec/**", [PACKAGES_AND_NODE, above("codec")], "The codec imports nothing."),
  ...["addons", "service", "transports"].map((layer) =>
    forbid(`src/${layer}/**`, [PACKAGES, above(layer)], "Import only Node and lower layers."),
  ),
  forbid(
    "src/features/**",
    [PACKAGES, above("features"), "^\\.\\./[^.]"],
    "A feature imports only Node and lower layers, and no other feature.",
  ),
  ...CORE.map((folder, at) =>
    coreFolder(`${folder}/**`, at === 0 ? ["client"] : CORE.slice(0, at)),
  ),
  coreFolder("server/calls/**", ["client"], "^\\.\\./[^.]"),
  {
    files: ["src/runtime/**"],
    ignores: ["src/runtime/base/platform.ts"],
    rules: {
      "no-restricted-globals": [
        "error",
        ...[
          "Proxy",
          "globalThis",
          ...Object.keys(globals.node).filter((name) => !isPortable(name)),
        ].map((name) => ({ name, message: "The core reaches its host through base/platform.ts." })),
      ],
    },
  },
);
