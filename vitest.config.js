import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (file) => fileURLToPath(new URL(`src/${file}.ts`, import.meta.url));

// Suites that need more than Node, or more time, have a folder and an npm script of their own.
const separate = [
  "corpus",
  "compat",
  "interop",
  "kafka",
  "package",
  "released",
  "storm",
  "zookeeper",
];
// These share a process, so that TypeScript is loaded and warmed up once and not for each file.
const compiler = ["avro", "breaking", "cli", "emit", "resolution", "typescript"];

const globalSetup = { released: "test/released/setup.js" };

const testsIn = (folder) => `test/${folder}/**/*.test.{js,ts}`;
// These need only Node, but start so many processes and threads that `npm test` would be slow.
const processes = [
  ...["addons", "docs", "examples"].map(testsIn),
  "test/cli/{cat,command,help,init,interrupted,remote}.test.ts",
];
const project = (name, options) => ({ extends: true, test: { name, ...options } });

export default defineConfig({
  resolve: {
    alias: [
      { find: /^rpcgen$/, replacement: source("service/index") },
      { find: /^rpcgen\/web$/, replacement: source("service/web") },
      { find: /^rpcgen\/(cluster|threads|zookeeper)$/, replacement: source("addons/$1/index") },
      { find: /^rpcgen\/codec$/, replacement: source("codec/index") },
      { find: /^rpcgen\/json$/, replacement: source("codec/json-form/index") },
      { find: /^rpcgen\/avro$/, replacement: source("avro/index") },
      { find: /^rpcgen\/compiler$/, replacement: source("compiler/index") },
    ],
  },
  test: {
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // The machine may be busy, and a poll that passes does not wait this long.
    expect: { poll: { timeout: 30_000, interval: 5 } },
    maxWorkers: 2,
    setupFiles: ["test/support/setup.ts"],
    projects: [
      project("unit", {
        include: ["test/**/*.test.{js,ts}"],
        exclude: [...[...separate, ...compiler].map(testsIn), ...processes],
      }),
      project("compiler", { include: compiler.map(testsIn), exclude: processes, isolate: false }),
      project("processes", { include: processes }),
      ...separate.map((name) =>
        project(name, { include: [testsIn(name)], globalSetup: globalSetup[name] }),
      ),
    ],
  },
});
