/** Input within users' projects: their tsconfig.json, their packages, and files as they save them. */
import { readFileSync, symlinkSync } from "node:fs";
import { basename } from "node:path";
import { describe, expect, test } from "vitest";
import { Diagnostics } from "../../src/compiler/diagnostics.js";
import { generate } from "../../src/compiler/index.js";
import { loadTypeScript } from "../../src/compiler/typescript/index.js";
import { project } from "../cli/project.js";

/** The nearest tsconfig.json is an empty one, unless the files have their own. */
function build(files, options = {}) {
  const it = project({ "tsconfig.json": {}, ...files });
  const run = () => generate({ cwd: it.cwd, ...options });
  return { ...it, run, load: (stem) => import(it.path(`generated/${stem}.ts`)) };
}

/** The schema of `Order` in idl/order.ts. */
async function orderSchema(files, options = {}) {
  const it = build(files, options);
  await it.run();
  return (await it.load("order")).OrderCodec.schema;
}

const orderFrom = (specifier) =>
  `import type { Money } from "${specifier}"; export interface Order { total: Money }`;
const MONEY = "export interface Money { cents: bigint; note: string | null }";
const ORDER_SCHEMA = {
  type: "record",
  name: "Order",
  fields: [
    {
      name: "total",
      type: {
        type: "record",
        name: "Money",
        fields: [
          { name: "cents", type: "long" },
          { name: "note", type: ["null", "string"], default: null },
        ],
      },
    },
  ],
};

describe("under the user's tsconfig.json", () => {
  test.each([
    [
      "paths, inherited from a file with comments",
      "@shared/money",
      {
        "tsconfig.json": '\ufeff{ "extends": "./config/base", /* ours */ "include": ["src"], }',
        "config/base.json": { compilerOptions: { paths: { "@shared/*": ["../shared/*"] } } },
      },
    ],
    [
      "baseUrl and the options of an old TypeScript, with strict off",
      "shared/money",
      {
        "tsconfig.json": {
          compilerOptions: {
            ...{ baseUrl: ".", strict: false, target: "es5", lib: ["es5"], module: "commonjs" },
            ...{ moduleResolution: "node", keyofStringsOnly: false, fromTheFuture: true },
          },
        },
      },
    ],
    [
      "extends from a package, and the imports of package.json",
      "#money",
      {
        "tsconfig.json": { extends: ["@acme/tsconfig/node.json"] },
        "node_modules/@acme/tsconfig/node.json": { compilerOptions: { module: "nodenext" } },
        "package.json": { type: "module", imports: { "#money": "./shared/money.js" } },
      },
    ],
    [
      "a root that only lists references",
      "@/money",
      {
        "tsconfig.json": { files: [], references: [{ path: "./tsconfig.app.json" }] },
        "tsconfig.app.json": {
          compilerOptions: { paths: { "@/*": ["./shared/*"] } },
          include: ["idl", "shared"],
        },
      },
    ],
    [
      "a referenced project that has not been built",
      "../shared/dist/money.js",
      {
        "tsconfig.json": { include: ["idl"], references: [{ path: "./shared" }] },
        "shared/tsconfig.json": { compilerOptions: { composite: true, outDir: "dist" } },
      },
    ],
    [
      "an import of a .ts file",
      "../shared/money.ts",
      { "tsconfig.json": { compilerOptions: { module: "nodenext" } } },
    ],
  ])("%s", async (_, specifier, files) => {
    const all = { "idl/order.ts": orderFrom(specifier), "shared/money.ts": MONEY, ...files };
    expect(await orderSchema(all)).toEqual(ORDER_SCHEMA);
  });

  test("`project` names another", async () => {
    const files = {
      "idl/order.ts": orderFrom("~money"),
      "shared/money.ts": MONEY,
      "tsconfig.rpc.json": { compilerOptions: { paths: { "~money": ["./shared/money.ts"] } } },
    };
    expect(await orderSchema(files, { project: "tsconfig.rpc.json" })).toEqual(ORDER_SCHEMA);
    await expect(orderSchema(files)).rejects.toThrow('"~money", a module that cannot be found');
  });

  test("global types and augmentations, from files that nothing imports", async () => {
    const schema = await orderSchema({
      "idl/order.ts": "export interface Order { total: Money }",
      "types/money.d.ts": "interface Money { cents: bigint }",
      "types/more.ts": "export {}; declare global { interface Money { note: string | null } }",
    });
    expect(schema).toEqual(ORDER_SCHEMA);
  });

  test("a type error that touches no type of the input is not ours to report", async () => {
    const source = `${orderFrom("./money.js")}
      import { missing } from "not-installed";
      export const count: number = missing("a") + "b";`;
    expect(await orderSchema({ "idl/order.ts": source, "idl/money.ts": MONEY })).toEqual(
      ORDER_SCHEMA,
    );
  });
});

test("a watch is told of imports, be they missing or unreadable, and of the configuration", () => {
  const it = project({
    "tsconfig.json": { extends: "./base.json" },
    "base.json": {},
    "order.ts": `${orderFrom("./money.js")}; import "./lib/absent.js"; import "./latin.js";`,
    "money.ts": MONEY,
    "latin.ts": Uint8Array.of(0xe9),
  });
  const { watchFiles } = loadTypeScript([it.path("order.ts")], {}, new Diagnostics());
  const wanted = ["tsconfig.json", "base.json", "money.ts", "lib/absent.ts", "latin.ts"];
  expect(watchFiles).toEqual(expect.arrayContaining(wanted.map(it.path)));
});

describe("packages", () => {
  const PACKAGE = {
    "package.json": { name: "money", type: "module", exports: { ".": "./lib/index.js" } },
    "lib/index.js": "export class Declined extends Error {}",
    "lib/index.d.ts": `export type { Money } from "./inner/money.js";
      export declare class Declined extends Error { retry: boolean }`,
    "lib/inner/money.d.ts": MONEY,
  };
  const below = (folder) =>
    Object.fromEntries(Object.entries(PACKAGE).map(([name, text]) => [`${folder}/${name}`, text]));
  const SOURCE = `${orderFrom("money")}
    import type { RpcGateway } from "rpcgen";
    import type { Declined } from "money";
    export interface Till extends RpcGateway {
      /** @throws {Declined} */
      pay(order: Order): Promise<void>;
    }`;

  async function expectImportByName(it) {
    await it.run();
    expect(it.list("generated")).toEqual(["Till.avpr", "order.ts"]);
    expect(it.read("generated/order.ts")).toContain('{ Declined, type Money } from "money";');
    expect((await it.load("order")).OrderCodec.schema).toEqual(ORDER_SCHEMA);
  }

  test("their types are imported by the package's name, and get no module", async () => {
    await expectImportByName(build({ "idl/order.ts": SOURCE, ...below("node_modules/money") }));
  });

  test("so are those of a linked workspace", async () => {
    const it = build({
      "idl/order.ts": SOURCE,
      "node_modules/.keep": "",
      ...below("packages/money"),
    });
    symlinkSync(it.path("packages/money"), it.path("node_modules/money"), "junction");
    await expectImportByName(it);
  });

  async function failureOf(files) {
    const { diagnostics } = await build(files)
      .run()
      .catch((error) => error);
    return diagnostics.map(({ location, message }) => `${basename(location.file)}: ${message}`);
  }

  test("what cannot be sent in one is shown once, where the user's code leads into it", async () => {
    const failure = await failureOf({
      "node_modules/db/index.d.ts": "export interface Db { open(): void; pool: { end(): void } }",
      "idl/store.ts": `import type { RpcGateway } from "rpcgen";
        import type { Db } from "db";
        export interface Store extends RpcGateway { use(options: { db: Db }): void }`,
    });
    expect(failure).toEqual([expect.stringMatching(/^store.ts: .*"options.db" is an interface /)]);
  });

  test("a zod schema in place of its type is named as the mistake", async () => {
    const failure = await failureOf({
      "idl/store.ts": `import type { RpcGateway } from "rpcgen";
        import { z } from "zod";
        const Order = z.object({ id: z.string() });
        export interface Store extends RpcGateway { put(order: typeof Order): void }`,
    });
    expect(failure).toEqual([
      'store.ts: in "Store.put", "order" is a validator, not the data that it accepts',
    ]);
  });

  test("a Buffer arrives as a Buffer, given Node's types", async () => {
    const files = { "idl/order.ts": "export interface Order { raw: Buffer; more?: Buffer[] }" };
    const it = build(files);
    await it.run();
    const { OrderCodec } = await it.load("order");
    const order = { raw: Buffer.from("ab"), more: [Buffer.alloc(0)] };
    expect(OrderCodec.schema.fields[0].type).toBe("bytes");
    expect(OrderCodec.decode(OrderCodec.encode(order))).toStrictEqual(order);
    const without = orderSchema({ ...files, "tsconfig.json": { compilerOptions: { types: [] } } });
    await expect(without).rejects.toThrow("install @types/node");
  });
});

describe("files as people save them", () => {
  const read = (name) =>
    readFileSync(new URL(`../golden/typescript/shop/${name}`, import.meta.url), "utf8");
  const same = (text) => text;

  test.each([
    ["a byte order mark", "idl", ".ts", (text) => `\ufeff${text}`],
    ["CRLF", "idl", ".ts", (text) => text.replaceAll("\n", "\r\n")],
    ["tabs", "idl", ".ts", (text) => text.replaceAll("  ", "\t")],
    ["an upper-case extension", "idl", ".TS", same],
    ["spaces and accents in the path", "mes données (é)", ".ts", same],
  ])("%s", async (_, folder, extension, save) => {
    const stems = ["catalog", "shop"];
    const files = stems.map((stem) => [
      `${folder}/${stem}${extension}`,
      save(read(`idl/${stem}.ts`)),
    ]);
    const it = build(Object.fromEntries(files), { inputs: [folder] });
    await it.run();
    for (const file of ["generated/Shop.avpr", "generated/catalog.ts", "generated/shop.ts"]) {
      const text = it.read(file).replaceAll(`${folder}/`, "idl/");
      expect(text.replace(`${extension}. Do not`, ".ts. Do not")).toBe(read(file));
    }
  });

  test.each([
    ["Latin-1", Buffer.from(`/** é */ ${MONEY}`, "latin1")],
    ["UTF-16", Buffer.from(`\ufeff${MONEY}`, "utf16le")],
  ])("an import in %s is named as not UTF-8", async (_, bytes) => {
    const files = { "idl/order.ts": orderFrom("../money.js"), "money.ts": bytes };
    await expect(orderSchema(files)).rejects.toThrow(/^money\.ts.*not UTF-8 text\n.*help.*$/);
  });
});
