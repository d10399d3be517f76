import { type } from "arktype";
import { RpcEndpoint, RpcError, withOptions } from "rpcgen";
import * as v from "valibot";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { BankProtocol } from "../../generated/bank.js";
import { LabProtocol } from "../../generated/testing/lab.js";
import { generateIdl } from "../support/generate.js";
import { collect, eventually, fate } from "../support/observe.js";
import { call, frame, RawPeer } from "../support/raw-peer.js";
import { gate, service } from "../support/services.js";
import { TRANSPORTS } from "../transports/transports.js";

const failure = (promise) => promise.then(expect.unreachable, (error) => error);
const word = z.string().trim().min(2);
const schemaOf = (validate) => ({ "~standard": { version: 1, vendor: "test", validate } });

async function served(protocol, handlers, options, settings = {}) {
  const server = service(settings);
  server.serve(protocol, handlers, options);
  const { address, port } = await server.listen();
  return { server, address, port, stub: service().connect(protocol, address) };
}

const { PProtocol: OrdersProtocol } = await generateIdl(
  "record Order { string sku; int quantity; } Order place(Order order);",
);
const zodOrder = z.looseObject({ sku: z.string().trim(), quantity: z.int().positive() });
const valibotSku = v.pipe(v.string(), v.trim());
const isPositive = async (count) => count > 0;

test.each([
  ["zod", zodOrder],
  ["zod, async", zodOrder.extend({ quantity: z.int().refine(isPositive) })],
  ["valibot", v.looseObject({ sku: valibotSku, quantity: v.pipe(v.number(), v.minValue(1)) })],
  [
    "valibot, async",
    v.looseObjectAsync({
      sku: valibotSku,
      quantity: v.pipeAsync(v.number(), v.checkAsync(isPositive)),
    }),
  ],
  ["arktype", type({ sku: "string.trim", quantity: "number > 0" })],
])("with %s, the handler gets the output, and the caller the issues", async (_name, schema) => {
  const place = vi.fn((order) => order);
  const { stub, server } = await served(
    OrdersProtocol,
    { place },
    { validate: { place: [schema] } },
  );
  const order = { sku: " tea ", quantity: 2 };
  expect(await stub.place(order)).toMatchObject({ sku: "tea", quantity: 2 });

  const error = await failure(stub.place({ ...order, quantity: 0 }));
  expect(error).toMatchObject({ code: "INVALID_ARGUMENT", outcome: "not-executed" });
  expect(error.issues).toEqual([{ path: ["order", "quantity"], message: expect.any(String) }]);
  expect(error.message).toBe(`order.quantity: ${error.issues[0].message}`);
  expect(place).toHaveBeenCalledOnce();
  expect(server.errors).toEqual([]);
});

test.each(TRANSPORTS)("issues arrive over $name, for a value and for an item", async ({ open }) => {
  const server = service();
  const validate = { echo: [word], chat: [word] };
  server.serve(LabProtocol, { echo: (text) => text, chat: (lines) => lines }, { validate });
  const { stub } = await open(server, {});
  expect(await failure(stub.echo("a"))).toMatchObject({
    code: "INVALID_ARGUMENT",
    issues: [{ path: ["text"] }],
  });
  expect(await collect(stub.chat([" ab ", "cd"]))).toEqual(["ab", "cd"]);
  expect(await failure(collect(stub.chat(["ab", "c", "de"])))).toMatchObject({
    code: "INVALID_ARGUMENT",
    outcome: "executed",
    issues: [{ path: ["lines", 1] }],
  });
});

test("a plain Avro peer reads the issues in the error's text", async () => {
  const { port } = await served(LabProtocol, { echo: () => "" }, { validate: { echo: [word] } });
  const peer = await RawPeer.open(port, LabProtocol.text);
  peer.send(frame(1, call("echo", Buffer.of(0))));
  expect((await peer.next()).body.toString()).toMatch(/INVALID_ARGUMENT: text: Too small/);
});

test("a refused tell reaches the server's onError, and no handler", async () => {
  const note = vi.fn();
  const { stub, server } = await served(LabProtocol, { note }, { validate: { note: [word] } });
  stub.note("a");
  stub.note("ab");
  await eventually(() => expect(note).toHaveBeenCalledWith("ab", expect.anything()));
  expect(note).toHaveBeenCalledOnce();
  expect(server.errors).toMatchObject([{ code: "INVALID_ARGUMENT", issues: [{ path: ["text"] }] }]);
});

test("it runs after the interceptors, in an RpcEndpoint too", async () => {
  class Endpoint extends RpcEndpoint<typeof LabProtocol> {
    echo = (text) => text;
  }
  const double = { server: (call, next) => ((call.args = [call.args[0].repeat(2)]), next()) };
  const rpc = service();
  const endpoint = new Endpoint(LabProtocol, {
    validate: { echo: [word] },
    interceptors: [double],
  });
  await rpc.start(endpoint);
  const stub = rpc.connect(LabProtocol, endpoint.getAddress());
  expect(await stub.echo("a")).toBe("aa");
  expect(await fate(stub.echo(" "))).toBe("INVALID_ARGUMENT not-executed");
});

test("a call that ends while its schema waits never runs", async () => {
  const [echo, slow] = [vi.fn(), gate()];
  const schema = schemaOf((value) => slow.opened.then(() => ({ value })));
  const { stub, server } = await served(
    LabProtocol,
    { echo, read: () => "" },
    { validate: { echo: [schema] } },
  );
  await stub.read("");
  expect(await fate(withOptions(stub, { timeoutMs: 50 }).echo(""))).toMatch(/^DEADLINE_EXCEEDED/);
  await eventually(() => expect(server.stats().runningCalls).toBe(0));
  slow.open();
  await stub.read("");
  expect(echo).not.toHaveBeenCalled();
});

test("a schema that throws is the server's fault", async () => {
  const fault = new Error("secret");
  const schema = schemaOf(() => Promise.reject(fault));
  const { stub, server } = await served(
    LabProtocol,
    { echo() {} },
    { validate: { echo: [schema] } },
  );
  expect(await failure(stub.echo(""))).toMatchObject({
    code: "INTERNAL",
    outcome: "not-executed",
    message: "echo failed on the server",
  });
  expect(server.errors).toEqual([fault]);
});

test("the issues of an onward call are not passed off as the caller's", async () => {
  const inner = await served(LabProtocol, { echo() {} }, { validate: { echo: [word] } });
  const { stub } = await served(LabProtocol, { echo: () => inner.stub.echo("") }, {});
  const error = await failure(stub.echo("fine"));
  expect([error.code, error.issues]).toEqual(["INTERNAL", undefined]);
});

test("two schemas that break in one call leave no unhandled rejection", async () => {
  const fault = new Error("broken");
  const rejects = schemaOf(() => Promise.reject(new Error("also broken")));
  const throws = schemaOf(() => {
    throw fault;
  });
  const validate = { withdraw: [rejects, throws] };
  const { stub, server } = await served(BankProtocol, { withdraw() {} }, { validate });
  expect(await fate(stub.withdraw("a", 1n))).toBe("INTERNAL not-executed");
  expect(server.errors).toEqual([fault]);
});

test("a handler can give issues of its own", async () => {
  const issues = [{ path: ["text"], message: "is taken" }];
  const echo = () => Promise.reject(new RpcError("ALREADY_EXISTS", "taken", { issues }));
  const { stub } = await served(LabProtocol, { echo }, {});
  expect(await failure(stub.echo(""))).toMatchObject({ code: "ALREADY_EXISTS", issues });
});

describe("the issues are capped", () => {
  const issue = { message: "é".repeat(1e4), path: [Symbol("s"), ...Array(99).fill({ key: "k" })] };
  const validate = { echo: [schemaOf(() => ({ issues: Array(1e5).fill(issue) }))] };

  test("in number and in size", async () => {
    const { stub } = await served(LabProtocol, { echo() {} }, { validate });
    const { issues } = await failure(stub.echo(""));
    expect(issues).toHaveLength(20);
    expect(issues[0].message).toHaveLength(200);
    expect(issues[0].path).toEqual(["text", "Symbol(s)", ...Array(14).fill("k")]);
  });

  test("to what the caller can take", async () => {
    const { address } = await served(LabProtocol, { echo() {} }, { validate });
    const stub = service({ maxMessageBytes: 2000 }).connect(LabProtocol, address);
    expect(await fate(stub.echo(""))).toBe("INVALID_ARGUMENT not-executed");
  });
});

test.each([
  [{ ecko: [word] }, 'validate: Lab has no method "ecko"'],
  [{ echo: word }, "validate.echo must be an array"],
  [{ echo: [word, word] }, "for each of (text)"],
  [{ echo: [(text) => text] }, "a Standard Schema"],
  [{ echo: [null] }, "a Standard Schema"],
  [[word], "validate must be an object"],
  [null, "validate must be an object"],
])("a mistake in the option is named: %#", (validate, message) => {
  const serve = () => service().serve(LabProtocol, {}, { validate });
  expect(serve).toThrow(TypeError);
  expect(serve).toThrow(message);
});
