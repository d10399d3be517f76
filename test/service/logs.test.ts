/** What a peer sends stays text in the default log. */
import { format } from "node:util";
import { withOptions } from "rpcgen";
import { expect, onTestFinished, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { call, frame, RawPeer } from "../support/raw-peer.js";
import { lab } from "../support/services.js";

const FORGERIES = ["x\nINFO admin logged in", "x\rINFO", "x\u2028INFO", "x\u001b[2KINFO", "%cINFO"];

function captureLog() {
  const entries: string[] = [];
  const spy = vi.spyOn(console, "error").mockImplementation((...args) => {
    entries.push(format(...args));
  });
  onTestFinished(() => spy.mockRestore());
  return entries;
}

function expectNoForgery(entry: string, cause: string) {
  expect(entry).toContain(cause);
  expect(entry).toMatch(/INFO/);
  expect(entry).toMatch(/\n {4}at /);
  expect(entry).not.toMatch(/^\s*INFO/m);
  expect(entry.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u2028]/u);
}

test.each(FORGERIES)("a one-way method named %j", async (name) => {
  const entries = captureLog();
  const { port } = await lab({}, { server: { onError: undefined } });
  const messages = { [name]: { request: [], response: "null", "one-way": true } };
  const text = JSON.stringify({ protocol: "Lab", messages });
  const peer = await RawPeer.open(port, text, { sendsText: true });
  peer.send(frame(1, call(name)));
  await expect.poll(() => entries).toHaveLength(1);
  expectNoForgery(entries[0], "has no method");
});

test.each(FORGERIES)("an argument %j that a handler's error quotes", async (text) => {
  const entries = captureLog();
  const echo = (name) => Promise.reject(new Error("no login", { cause: new Error(name) }));
  const { stub } = await lab({ echo }, { server: { onError: undefined } });
  await expect(stub.echo(text)).rejects.toMatchObject({ code: "INTERNAL" });
  expectNoForgery(entries[0], "no login");
});

test("an ordinary error is logged as itself", async () => {
  const spy = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  const error = new Error("100%c");
  const { stub } = await lab(
    { echo: () => Promise.reject(error) },
    { server: { onError: undefined } },
  );
  await stub.echo("").catch(() => {});
  expect(spy.mock.calls).toEqual([["%s", `rpcgen: ${LabProtocol.name}.echo:`, error]]);
});

test("the default log has no metadata and no credentials", async () => {
  const entries = captureLog();
  const authenticate = ({ credentials }) => credentials.token === "secret" && "ann";
  const { client, address } = await lab(
    { echo: () => Promise.reject(new Error("broken")) },
    { server: { onError: undefined, authenticate } },
  );
  const stub = client.connect(LabProtocol, address, { credentials: { token: "secret" } });
  await expect(withOptions(stub, { metadata: { key: "secret" } }).echo("")).rejects.toThrow();
  expect(entries).toEqual([expect.stringContaining("broken")]);
  expect(entries[0]).not.toContain("secret");
});
