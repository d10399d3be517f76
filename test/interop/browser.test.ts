import { expect, test } from "vitest";
import { BankProtocol } from "../../generated/bank.js";
import { bankHandlers } from "../../examples/bank/handlers.js";
import { listenHttp } from "../support/http.js";
import { service } from "../support/services.js";
import { generateIdl } from "../support/generate.js";
import { site } from "./chromium.js";

const bank = () => ({ ...bankHandlers([{ id: "a", cents: 2n ** 60n }]), audit() {} });

test("the page's policy forbids eval", async () => {
  const { run } = await site();
  await expect(run(`return new Function("return 1")();`)).rejects.toThrow(/EvalError/);
});

test("asks, errors, tells and streams", async () => {
  const audited = [];
  const server = service();
  server.serve(BankProtocol, { ...bank(), audit: (line) => void audited.push(line) });
  const result = await (
    await site(server)
  ).run(`
    const bank = connect(BankProtocol, "/rpc");
    bank.audit("é🦊".repeat(50_000));
    const account = await bank.withdraw("a", 1n);
    const declared = await bank.withdraw("a", 2n ** 60n).catch((error) => error);
    const system = await bank.withdraw("b", 1n).catch((error) => error);
    const history = [];
    for await (const { cents } of bank.history("a", 5)) history.push(cents);
    return [account, declared instanceof Overdrawn && declared.short, system instanceof RpcError && system.code, history];`);
  const left = 2n ** 60n - 1n;
  expect(result).toEqual([{ id: "a", cents: left }, 1n, "NOT_FOUND", [left, left + 1n]]);
  expect(audited).toEqual(["é🦊".repeat(50_000)]);
});

test("a timeout and a signal end a call", async () => {
  const server = service();
  server.serve(BankProtocol, { history: () => new Promise(() => {}) });
  const codes = await (
    await site(server)
  ).run(`
    const bank = connect(BankProtocol, "/rpc");
    const codeWith = (options) => Array.fromAsync(withOptions(bank, options).history("a", 1)).catch(({ code }) => code);
    return [await codeWith({ timeoutMs: 100 }), await codeWith({ signal: AbortSignal.timeout(100) })];`);
  expect(codes).toEqual(["DEADLINE_EXCEEDED", "CANCELLED"]);
  await expect.poll(() => server.stats().runningCalls, { timeout: 10_000 }).toBe(0);
});

test("a page that was loaded before the server's upgrade", async () => {
  const { PProtocol } = await generateIdl(`
    record Account { string branch; long cents; string id; }
    Account withdraw(long cents, string branch = "main", string id);`);
  const server = service();
  server.serve(PProtocol, {
    withdraw: (cents, branch, id) => ({ branch, cents, id: id + branch }),
  });
  const { run } = await site(server);
  expect(await run(`return connect(BankProtocol, "/rpc").withdraw("a", 5n);`)).toEqual({
    id: "amain",
    cents: 5n,
  });
});

test("another origin is called only if it lists the page's", async () => {
  const { url, run } = await site();
  const callers = [];
  async function callWith(allowedOrigins) {
    const authenticate = ({ headers }) => (callers.push([headers["x-key"], headers.cookie]), "ann");
    const server = service({ allowedOrigins, authenticate });
    server.serve(BankProtocol, bank());
    const other = await listenHttp(server.httpHandler);
    return run(`
      const withCookies = (url, init) => fetch(url, { ...init, credentials: "include" });
      const bank = connect(BankProtocol, "${other.url}", { headers: { "x-key": "k" }, fetch: withCookies });
      return bank.withdraw("a", 1n).then(({ id }) => id, ({ code }) => code);`);
  }
  expect(await callWith(undefined)).toBe("UNAVAILABLE");
  expect(await callWith(["https://app.example"])).toBe("UNAVAILABLE");
  expect(callers).toEqual([]);
  expect(await callWith([url])).toBe("a");
  expect(callers).toEqual([["k", "user=ann"]]);
});

test("an at-most-once call runs once, though Chromium posts it again after a lost reply", async () => {
  let [posts, runs] = [0, 0];
  const server = service();
  server.serve(BankProtocol, { withdraw: (id, cents) => (runs++, { id, cents }) });
  function httpHandler(request, response) {
    if (++posts === 1) response.end = () => request.socket.destroy();
    server.httpHandler(request, response);
  }
  const { run } = await site({ httpHandler });
  const result = await run(`return connect(BankProtocol, "/rpc").withdraw("a", 5n);`);
  expect({ result, posts, runs }).toEqual({ result: { id: "a", cents: 5n }, posts: 2, runs: 1 });
});

const refusers = {
  "a rate limiter": () => (_request, response) => response.writeHead(429).end(),
  "a closing server": (server) => (void server.close(), server.httpHandler),
};

test.each([
  ["a rate limiter", "RESOURCE_EXHAUSTED"],
  ["a closing server", "UNAVAILABLE"],
])("a call has an unknown outcome if %s refuses Chromium's repeat of it", async (name, code) => {
  let [posts, runs] = [0, 0];
  const server = service();
  server.serve(BankProtocol, { withdraw: (id, cents) => (runs++, { id, cents }) });
  function httpHandler(request, response) {
    if (++posts > 1) return refusers[name](server)(request, response);
    response.end = () => request.socket.destroy();
    server.httpHandler(request, response);
  }
  const { run } = await site({ httpHandler });
  const result = await run(
    `return connect(BankProtocol, "/rpc").withdraw("a", 5n).catch(({ code, outcome }) => [code, outcome]);`,
  );
  expect({ result, posts, runs }).toEqual({ result: [code, "unknown"], posts: 2, runs: 1 });
});
