import { connect } from "rpcgen/web";
import { expect, test } from "vitest";
import { z } from "zod";
import { LabProtocol } from "../../../generated/testing/lab.js";
import { listenHttp } from "../../support/http.js";
import { bundled } from "../../support/modules.js";
import { fate } from "../../support/observe.js";
import { threadedLab } from "./threaded-lab.js";

const module = bundled(new URL("hooks-thread.ts", import.meta.url));

test("a thread has the call's locals and headers, and sets the response's", async () => {
  const authenticate = () => ({ principal: "ann", locals: { role: "admin" } });
  const { server } = await threadedLab({ module }, { authenticate });
  let response;
  const stub = connect(LabProtocol, (await listenHttp(server.httpHandler)).url, {
    headers: { cookie: "id=1" },
    fetch: async (url, init) => (response = await fetch(url, init)),
  });
  expect(JSON.parse(await stub.echo("a"))).toEqual(["a", { role: "admin", thread: true }, "id=1"]);
  expect(response.headers.getSetCookie()).toEqual(["id=2"]);
});

test("schemas on both sides refuse a call before it runs", async () => {
  const codes = [];
  const { stub } = await threadedLab({
    module,
    validate: { echo: [z.string().trim().max(3)] },
    interceptors: [{ onEnd: ({ code, outcome }) => codes.push(`${code} ${outcome}`) }],
  });
  const refusal = "INVALID_ARGUMENT not-executed";
  expect(await fate(stub.echo("long"))).toBe(refusal);
  await expect(stub.echo(" ")).rejects.toMatchObject({
    outcome: "not-executed",
    issues: [{ path: ["text"], message: "is empty" }],
  });
  expect(codes).toEqual([refusal, refusal]);
});

test("locals that cannot be copied fail the call, and the log says so", async () => {
  const authenticate = () => ({ principal: "ann", locals: { log() {} } });
  const { stub, server } = await threadedLab({ module }, { authenticate });
  expect(await fate(stub.echo("a"))).toBe("INTERNAL not-executed");
  expect(server.errors).toMatchObject([{ message: expect.stringContaining("context.locals") }]);
});

test("a handler does not run once its call has been refused as not executed", async () => {
  const { stub } = await threadedLab({ module });
  expect(await fate(stub.write(""))).toBe("ABORTED not-executed");
  expect(await stub.read("")).toBe("0");
});
