import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import ts from "typescript";
import { expect, test } from "vitest";
import { generateFrom } from "../support/generate.js";
import { bundleForWeb } from "../support/web-bundle.js";

test("rpcgen/web and a small stub stay within their size, and use nothing of Node's", async () => {
  const bundle = await bundleForWeb(`
    import { connect } from "rpcgen/web";
    import { BankProtocol } from "./generated/bank.js";
    await connect(BankProtocol, "/rpc").withdraw("a", 5n);`);
  expect(bundle.match(/(?<!\.)\b(Buffer\b|process\.)|\bimport[ (]?["{]/g)).toBeNull();
  expect(gzipSync(bundle, { level: 9 }).length).toBeLessThan(37_500);
});

test("a page type-checks with the DOM's types and without Node's", async () => {
  const { root } = await generateFrom({ "p.avdl": "protocol Shop { long count(string item); }" });
  const page = join(root, "page.ts");
  writeFileSync(
    page,
    `
    import { connect, RpcError, RpcService, withOptions } from "rpcgen/web";
    import { ShopProtocol } from "./generated/p.js";
    connect(ShopProtocol, new Worker("worker.js"));
    connect(ShopProtocol, new WebSocket("/rpc"), { dialled: true });
    const service = new RpcService({ authenticate: ({ headers }) => headers?.cookie });
    service.accept(new MessageChannel().port1);
    const response: Response = await service.fetchHandler(new Request("/rpc"));
    const shop = connect(ShopProtocol, new URL("/rpc", location.href), { fetch, timeoutMs: 5 });
    const count: bigint = await withOptions(shop, { signal: AbortSignal.timeout(5) }).count("a");
    const isLate = (error: unknown) => error instanceof RpcError && error.code === "DEADLINE_EXCEEDED";
    // @ts-expect-error Node's types are not loaded.
    Buffer.alloc(1);`,
  );
  const flags = {
    strict: true,
    noEmit: true,
    skipDefaultLibCheck: true,
    types: [],
    lib: ["es2022", "dom"],
    target: "es2022",
    module: "nodenext",
  };
  const program = ts.createProgram([page], ts.convertCompilerOptionsFromJson(flags, root).options);
  const errors = ts
    .getPreEmitDiagnostics(program)
    .map(({ file, messageText }) => [file?.fileName, messageText]);
  expect(errors).toEqual([]);
});
