import { spawn } from "node:child_process";
import { on } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../cli/project.js";
import { generateFrom } from "../support/generate.js";
import { listenHttp } from "../support/http.js";
import { documentOf } from "../support/json.js";
import { service } from "../support/services.js";
import { pythonPackages, run } from "./tools.js";

test(
  "a client from oapi-codegen calls the bank, errors included",
  { timeout: 300_000 },
  async () => {
    const args = ["--import", "tsx", "examples/go/server.ts", "0"];
    const server = spawn(process.execPath, args, {
      cwd: root,
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void server.kill());
    const lines = on(createInterface(server.stdout), "line", { close: ["close"] });
    const nextLine = async () => (await lines.next()).value[0];
    const url = /http:.*/.exec(await nextLine())[0];

    const cwd = join(root, "examples/go");
    await run("go", ["generate"], { cwd });
    expect(await run("go", ["run", ".", url], { cwd })).toBe(`withdraw: 70 cents left
withdraw: overdrawn, by 430 cents
withdraw: NOT_FOUND: no account "b"
history: 70 cents
history: 100 cents
`);
    expect(await nextLine()).toBe('server: "hello from Go" from 127.0.0.1');
  },
);

test(
  "schemathesis finds no 5xx, and no reply outside the document",
  { timeout: 300_000 },
  async () => {
    const project = await generateFrom({
      "tsconfig.json": "{}",
      "zoo.ts": `
      import type { Float, Int, Long, RpcGateway } from "rpcgen";
      export class Refused extends Error { count = 1n; }
      export interface Scalars {
        i: Int; l: Long; f: Float; d: number; big: bigint; at: Date; data: Uint8Array; text?: string | null;
      }
      export interface Shapes {
        shape: { kind: "a-b"; x: Int } | { kind: "c" };
        when: Date | string;
        pair: [string, Int?];
        byNumber: Map<Int, Set<string>>;
        byName: Record<string, bigint | null>;
      }
      export interface Zoo extends RpcGateway {
        scalars(value: Scalars): Promise<Scalars>;
        shapes(value: Shapes): Promise<Shapes>;
        /** @throws {Refused} */
        refuse(reason?: string): Promise<void>;
        note(data: unknown): void;
      }`,
    });
    const { Refused } = await project.loadInput("zoo.ts");
    const server = service({ json: true });
    server.serve((await project.load("zoo")).ZooProtocol, {
      scalars: (value) => value,
      shapes: (value) => value,
      refuse: (reason) => Promise.reject(new Refused(reason)),
      note() {},
    });
    const { url } = await listenHttp(server.httpHandler);
    const document = join(project.root, "openapi.json");
    writeFileSync(document, JSON.stringify(documentOf(project.modules)));

    const checks =
      "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
    const options = [
      "--url",
      url,
      "--checks",
      checks,
      "--seed",
      "1",
      "--max-examples",
      "25",
      "--phases",
      "coverage,fuzzing",
    ];
    const env = { ...process.env, PYTHONPATH: pythonPackages() };
    await run("python3", ["-m", "schemathesis.cli", "run", document, ...options], {
      cwd: project.root,
      env,
    });

    for (const { calls } of Object.values(server.stats().methods)) expect(calls).toBeGreaterThan(5);
    expect(server.errors).toEqual([]);
  },
);
