/** The manual's samples are compiled as they stand, and then each is run in a process. */
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { transformSync } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import { RpcService } from "rpcgen";
import { project, root } from "../cli/project.js";
import { authority } from "../support/certificates.js";
import { MANUAL, samplesOf } from "./pages.js";

// The recipes need other people's packages, so test/compat runs them.
const pages = MANUAL.filter((page) => page !== "docs/conversions.md");
const samples = pages
  .flatMap((page) => samplesOf(page, ["ts", "js", "avdl"]))
  // test/kafka runs these, with a broker.
  .filter(({ code }) => !code.includes('from "kafkajs"'));
const inputs = samples.filter(({ file }) => file?.startsWith("idl/"));
/** A reader or a thread runs these, when another sample starts it. */
const modules = samples.filter(({ file }) => file === "reader.ts" || file === "handlers.ts");
const programs = samples.filter((sample) => !inputs.includes(sample) && !modules.includes(sample));

/** What the samples import or read, and the manual leaves to its reader. */
const LEFT_OUT = {
  "idl/money.avdl": `namespace shop; record Money { long cents; }`,
  "sieve.ts": `export const isPrime = (n: number) => n === 2;
    export const countPrimes = (limit: number) => limit;`,
  "bank-handlers.ts": `import type { BankHandlers } from "./generated/bank.js";
    export const bankHandlers: BankHandlers =
      { withdraw: (id, cents) => ({ id, cents }), audit() {}, history: () => [] };`,
};

/** By a part of the sample. Others print nothing. */
const PRINTED = {
  'greet("world")': /text: 'Hello, world'/,
  "serving on": /^serving on avro:\/\/127\.0\.0\.1:\d+\n$/,
  "teller.getAddress()": /^avro:\/\/127\.0\.0\.1:\d+\/teller\n$/,
  "readAvroFile(": /^1250n\n$/,
  "singleObject(": /^a true\n$/,
  "old.decode": /^\{ id: 'a', cents: 5n \}\n$/,
  "toJson(": /^\{"id":"a","cents":"70"\} \{ id: 'a', cents: 70n \}\n$/,
  "new Declined": /^no funds\n0\nDeclined\nvisa\n$/,
};

const folder = project(LEFT_OUT, afterAll);
const nameOf = (sample) => `${sample.place.replace(/\W/g, "-")}.${sample.language}`;
const node = (...args) =>
  promisify(execFile)(process.execPath, args, { cwd: folder.cwd, timeout: 50_000 });

const server = new RpcService();
const http = createServer(server.httpHandler);
let replacements;

beforeAll(async () => {
  for (const { file, code } of inputs) folder.write(file, code);
  for (const sample of [...programs, ...modules]) folder.write(nameOf(sample), sample.code);
  const { status, stderr } = folder.run("generate");
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });

  const { GreeterProtocol } = await import(folder.path("generated/greeter.ts"));
  const { BankProtocol } = await import(folder.path("generated/bank.ts"));
  server.serve(GreeterProtocol, { greet: (name) => ({ text: `Hello, ${name}`, at: new Date() }) });
  server.serve(BankProtocol, { withdraw: (id, cents) => ({ id, cents }) });
  const { address } = await server.listen();
  await once(http.listen(0, "127.0.0.1"), "listening");

  // Other machines and fixed ports give way to servers on loopback.
  replacements = [
    ['"avro://127.0.0.1:4000"', `"${address}"`],
    [/"(https:\/\/api\.example)?\/rpc"/g, `"http://127.0.0.1:${http.address().port}/rpc"`],
    [/0\.0\.0\.0|10\.0\.0\.\d|bank\.example|bank\.default\.svc\.cluster\.local/g, "127.0.0.1"],
    [/(port: |listen\()(4000|8080)/g, (_, start) => `${start}0`],
    ["process.env.ZOOKEEPER", "undefined"],
    [/process\.env\.\w+_TOKEN/g, '"secret"'],
    ['connectZooKeeper("zk1:2181")', '(await import("rpcgen/zookeeper")).createLocalCoordinator()'],
  ];

  const { ca, issue } = await authority();
  const { key, cert } = await issue();
  folder.write("ca.crt", ca);
  folder.write("server.key", key);
  folder.write("server.crt", cert);
  const sources = folder.list(".").filter((name) => name.endsWith(".ts"));
  for (const name of sources) build(name, folder.read(name));
  for (const { file, code } of modules) build(file, code);
});

afterAll(async () => {
  await server.close();
  http.close();
});

function build(name, source) {
  const local = replacements.reduce((text, [from, to]) => text.replaceAll(from, to), source);
  const built = `built/${name.replace(/\.ts$/, ".js")}`;
  folder.write(built, transformSync(local, { loader: "ts" }).code);
  return built;
}

test("the samples pass tsc --strict", async () => {
  folder.write("tsconfig.json", {
    extends: join(root, "tsconfig.json"),
    compilerOptions: { noUnusedLocals: false },
    include: ["*.ts"],
  });
  const tsc = node(join(root, "node_modules/typescript/bin/tsc"), "--project", folder.cwd);
  expect((await tsc.catch((failure) => failure)).stdout).toBe("");
});

async function expectToRun({ code }) {
  // A sample that serves would otherwise go on for ever.
  const { stdout, stderr } = await node(build("program.ts", `${code}process.exit();`));
  const [, printed = /^$/] = Object.entries(PRINTED).find(([part]) => code.includes(part)) ?? [];
  expect(stderr).toBe("");
  expect(stdout).toMatch(printed);
}

test.for(programs)("$place runs", (sample) => expectToRun(sample));

test.for(modules)("$place runs when it is started", async ({ file, code }) => {
  build(file, code);
  await expectToRun(programs.find((main) => main.code.includes(`./${file.replace(/ts$/, "js")}`)));
});
