/** The runtime keeps real time, whatever a test does to the global timers. */
import { RpcEndpoint, withOptions } from "rpcgen";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { httpLab } from "../support/http.js";
import { collect, fate, never } from "../support/observe.js";
import { lab, service } from "../support/services.js";

const handlers = { echo: (text) => text, read: never, chat: (lines) => lines };

afterEach(() => void vi.useRealTimers());

async function local() {
  const rpc = service();
  return { stub: rpc.connect(LabProtocol, rpc.serve(LabProtocol, handlers).getAddress()) };
}

describe.each([
  ["a socket", () => lab(handlers)],
  ["HTTP", () => httpLab(handlers)],
  ["a local pipe", local],
])("over %s", (_, open) => {
  test("calls work under fake timers, and deadlines fire during and after them", async () => {
    const stub = withOptions((await open()).stub, { timeoutMs: 60_000 });
    const expire = () => fate(withOptions(stub, { timeoutMs: 20 }).read(""));
    vi.useFakeTimers();
    expect(await stub.echo("a")).toBe("a");
    expect(await collect(stub.chat(["a", "b"]))).toEqual(["a", "b"]);
    expect(await expire()).toContain("DEADLINE_EXCEEDED");
    expect(vi.getTimerCount()).toBe(0);
    vi.useRealTimers();
    expect(await expire()).toContain("DEADLINE_EXCEEDED");
  });
});

test("a runtime that was loaded under fake timers works", async () => {
  vi.resetModules();
  const { LabProtocol: protocol } = await import("../../generated/testing/lab.js");
  vi.useFakeTimers();
  const loaded = await import("rpcgen");
  vi.useRealTimers();
  const rpc = new loaded.RpcService({ timeoutMs: 50 });
  onTestFinished(() => rpc.close({ graceMs: 0 }));
  const stub = rpc.connect(protocol, rpc.serve(protocol, handlers).getAddress());
  await expect(stub.read("")).rejects.toMatchObject({ code: "DEADLINE_EXCEEDED" });
});

test("an endpoint's scheduled tasks follow the fake clock", async () => {
  const rpc = service();
  const endpoint = new RpcEndpoint(LabProtocol);
  await rpc.start(endpoint);
  const task = vi.fn();
  vi.useFakeTimers();
  endpoint.scheduleRunAsync(task, 3_600_000);
  vi.advanceTimersByTime(3_600_000);
  await endpoint.callAsync(() => {});
  vi.useRealTimers();
  expect(task).toHaveBeenCalledOnce();
});
