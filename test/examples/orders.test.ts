import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const root = join(import.meta.dirname, "../..");
const node = (...args: string[]) => promisify(execFile)(process.execPath, args, { cwd: root });

test("versions 1 and 2 call one another, with a token and a trace", async () => {
  const { stdout, stderr } = await node("--import=tsx", "examples/orders/main.ts");
  const [calls = "", spans = ""] = stdout.split("\n# Spans\n");

  expect(stderr).toBe("");
  expect(calls.replace(/\d{4}-[\d-]+T[\d:.]+Z/g, "DATE")).toMatchInlineSnapshot(`
    "# Gateway 2 calls service 1
    POST /orders: 201 {"id":"1","placedAt":"DATE","quantity":2,"sku":"tea","urgent":false}
    GET /orders/1/steps: 200 packed, driven, delivered

    # Service 2 takes over while a request waits
    POST /orders: 201 {"id":"2","placedAt":"DATE","quantity":1,"sku":"jam","urgent":true}
    GET /orders/2/steps: 200 packed, flown, delivered

    # Client 1 calls service 2
    {"id":"3","placedAt":"DATE","quantity":3,"sku":"oats"}

    # Refusals
    POST /orders: 400 [{"path":["order","quantity"],"message":"Too small: expected number to be >0"}]
    GET /orders/9/steps: 404 "there is no order 9"
    with a wrong token: UNAUTHENTICATED
    "
  `);

  const traces = new Map<string, string[]>();
  for (const line of spans.trim().split("\n")) {
    const [id, span] = [line.slice(0, 8), line.slice(9)];
    traces.set(id, [...(traces.get(id) ?? []), span].sort());
  }
  const place = ["CLIENT Orders/place", "SERVER Orders/place"];
  const track = ["CLIENT Orders/track", "SERVER Orders/track"];
  const refused = ["CLIENT Orders/place"];
  expect([...traces.values()]).toEqual([place, track, place, track, place, place, track, refused]);
});

test("the example's unit tests pass", async () => {
  const { stdout } = await node(
    "--import=tsx",
    "--test-reporter=tap",
    "examples/orders/service.test.ts",
  );
  expect(stdout).toContain("# pass 3\n# fail 0\n");
});

test("version 2 breaks nothing", async () => {
  const command = "dist/cli/main.js breaking idl/orders/v2 --against idl/orders/v1";
  const { stdout, stderr } = await node(...command.split(" "));
  expect(stdout).toBe("no breaking changes, 1 warning\n");
  expect(stderr).toContain('both versions take types from the package "zod"');
});
