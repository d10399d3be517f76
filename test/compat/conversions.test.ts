/** The recipes of docs/conversions.md, as they stand, with the packages that they are for. */
import { execFile, spawn } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { cli, project, root } from "../cli/project.js";
import { samplesOf } from "../docs/pages.js";
import { STRICT_FLAGS } from "../support/generate.js";

const PACKAGES = join(root, "test/compat/node_modules");
const recipes = samplesOf("docs/conversions.md", ["ts"]).map(({ file, code }) => [file, code]);

const folder = project(
  {
    ...Object.fromEntries(recipes),
    "tsconfig.json": {
      compilerOptions: { ...STRICT_FLAGS, module: "nodenext", types: ["node"] },
      include: ["generated", "*.ts"],
    },
    "prisma/schema.prisma": `
      generator client {
        provider = "prisma-client"
        output = "client"
        importFileExtension = "js"
      }
      datasource db {
        provider = "postgresql"
      }
      enum Kind {
        BOOK
        TOY
      }
      model Product {
        id BigInt @id
        kind Kind
        price Decimal
        rebate Decimal?
        extra Json?
        added DateTime
        reviews Review[]
      }
      model Review {
        id Int @id
        stars Decimal
        product Product @relation(fields: [productId], references: [id])
        productId BigInt
      }`,
    "idl/shop.ts": `
      import type { ObjectId } from "bson";
      import type { Dayjs } from "dayjs";
      import type { Decimal } from "decimal.js";
      import type { RpcGateway } from "rpcgen";
      import type { Prisma, Product } from "../prisma/client/client.js";
      import type { Instant } from "./micros.js";

      export type Reviewed = Prisma.ProductGetPayload<{ include: { reviews: true } }>;
      export interface Order {
        totals: Map<ObjectId, Decimal>;
        either: Decimal | Prisma.Decimal | ObjectId | Dayjs | string | null;
        at: Instant;
      }
      export interface Shop extends RpcGateway {
        reviewed(product: Product, stars: Prisma.Decimal): Promise<Reviewed>;
        echo(order: Order): Promise<Order>;
        double(id: ObjectId, amount: Decimal, day: Dayjs): AsyncIterable<Decimal>;
      }`,
    "idl/ledger.avdl": `record Entry {
      decimal(12, 8) amount;
      @logicalType("timestamp-micros") long at;
      timestamp_ms until = 9223372036854775807;
    }`,
    "handlers.ts": `
      import { handleOnThread } from "rpcgen/threads";
      import { ShopProtocol } from "./generated/shop.js";
      handleOnThread(ShopProtocol, {
        reviewed: (product, stars) => ({ ...product, reviews: [{ id: 1, stars, productId: product.id }] }),
        echo: (order) => order,
        double: (_id, amount) => [amount.times(2)],
      });`,
    "main.ts": `
      import { deepStrictEqual } from "node:assert";
      import { ObjectId } from "bson";
      import dayjs from "dayjs";
      import { Decimal } from "decimal.js";
      import { RpcService } from "rpcgen";
      import { serveOnThreads } from "rpcgen/threads";
      import { EntryCodec } from "./generated/ledger.js";
      import { ShopProtocol } from "./generated/shop.js";
      import { Instant } from "./idl/micros.js";
      import { Prisma } from "./prisma/client/client.js";

      const rpc = new RpcService();
      await serveOnThreads(rpc, ShopProtocol, new URL("./handlers.js", import.meta.url), { threads: 1 });
      const shop = rpc.connect(ShopProtocol, (await rpc.listen()).address);
      const [id, amount, at] = [new ObjectId(), new Decimal("0.0000001"), new Instant(1n)];
      const price = new Prisma.Decimal("19.99");
      const product = { id: 1n, kind: "TOY", price, rebate: null, extra: { a: [1] }, added: new Date() } as const;
      const { reviews, ...same } = await shop.reviewed({ ...product, extra: { a: [1] } }, price);
      deepStrictEqual([same, reviews[0]!.stars], [product, price]);
      for (const either of [amount, id, dayjs(5), "a", null]) {
        const order = { totals: new Map([[id, amount]]), either, at };
        deepStrictEqual(await shop.echo(order), order);
      }
      for await (const doubled of shop.double(id, amount, dayjs())) console.log(doubled.toFixed());
      const entry = EntryCodec.decode(EntryCodec.encode({ amount, at }));
      console.log(entry.amount.toFixed(), entry.at.micros, entry.until);
      await rpc.close();`,
  },
  afterAll,
);

const node = (...args) => {
  // Prisma would look for updates, and download an engine that its generator does not use.
  const offline = { CHECKPOINT_DISABLE: "1", PRISMA_SCHEMA_ENGINE_BINARY: process.execPath };
  const env = { ...process.env, ...offline };
  const options = { cwd: folder.cwd, env, timeout: 50_000 };
  return promisify(execFile)(process.execPath, args, options).catch((failure) => failure);
};

beforeAll(async () => {
  symlinkSync(PACKAGES, folder.path("node_modules"), "junction");
  const prisma = await node(join(PACKAGES, "prisma/build/index.js"), "generate");
  expect(prisma.stdout).toContain("Generated Prisma Client");
  expect((await node(cli, "generate")).stderr).toBe("");
});

test("the output passes the strictest checks", async () => {
  expect((await node(join(PACKAGES, "typescript-7/bin/tsc"), "-p", ".")).stdout).toBe("");
});

test("the packages' values reach a handler on a thread, and come back", async () => {
  await build({
    entryPoints: ["main.ts", "handlers.ts"].map(folder.path),
    outdir: folder.path("built"),
    ...{ bundle: true, packages: "external", platform: "node", format: "esm" },
  });
  const { stdout, stderr } = await node("built/main.js");
  expect({ stdout, stderr }).toEqual({ stdout: "0.0000002\n0.0000001 1n forever\n", stderr: "" });
});

test("a page's bundle has the conversions that it uses, and no others", async () => {
  const contents = `
    import { Decimal } from "decimal.js";
    import { EntryCodec } from "./generated/ledger.js";
    import { Instant } from "./idl/micros.js";
    const bytes = EntryCodec.encode({ amount: new Decimal(2), at: new Instant(1n) });
    console.log(EntryCodec.decode(bytes).amount.times(2).toString());`;
  const outfile = folder.path("built/page.js");
  const stdin = { contents, resolveDir: folder.cwd };
  await build({ stdin, outfile, bundle: true, platform: "browser", format: "esm" });
  expect((await node(outfile)).stdout).toBe("4\n");
  expect(folder.read("built/page.js")).not.toMatch(/ObjectId|BigUint64Array/);
});

test("`schema` knows the project's conversions", async () => {
  const { stdout } = await node(cli, "schema", "idl/shop.ts");
  expect(JSON.parse(stdout).messages.double.request[1]).toEqual({ name: "amount", type: "string" });
});

test("--watch applies a changed conversion to the other inputs", async () => {
  const conversion = (wire) => `
    import { defineConversion } from "rpcgen/codec";
    export class Id { show() {} }
    export const id = defineConversion<Id, ${wire}>(null!);`;
  const { cwd, write, read } = project({
    "tsconfig.json": "{}",
    "idl/id.ts": conversion("string"),
    "idl/user.ts": 'import type { Id } from "./id.js"; export interface User { id: Id }',
  });
  const child = spawn(process.execPath, [cli, "--watch"], { cwd, timeout: 50_000 });
  onTestFinished(() => void child.kill());
  await expect.poll(() => read("generated/user.ts")).toContain("writer.string(");
  write("idl/id.ts", conversion("bigint"));
  await expect.poll(() => read("generated/user.ts")).toContain("writer.long(");
});
