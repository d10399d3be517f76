/** WebSockets, streamed results and Web Workers in Chromium. */
import { describe, expect, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { listenWebSocket } from "../support/http.js";
import { plateau, whenAborted } from "../support/observe.js";
import { relay } from "../support/relay.js";
import { gate, service } from "../support/services.js";
import { site } from "./chromium.js";

const echo = (text) => text;

function served(handlers, options = {}) {
  const server = service(options);
  server.serve(LabProtocol, handlers);
  return server;
}

/** Uses `lab`. Each line is written only once the last has come back. */
const CONVERSATION = `
  let heard;
  async function* lines() {
    for (const line of ["a", "é🦊"]) {
      const answered = new Promise((resolve) => (heard = resolve));
      yield line;
      await answered;
    }
  }
  const answers = [];
  for await (const line of lab.chat(lines())) heard(answers.push(line));
  const sent = Uint8Array.from({ length: 3 * 2 ** 20 }, (_, at) => at % 251);
  const back = await lab.blob(sent);
  return [await lab.echo("hello"), answers, sent.every((byte, at) => byte === back[at])];`;
const CONVERSED = ["hello", ["a", "é🦊"], true];

test("calls, and streams both ways, over a WebSocket", async () => {
  const { run, wsUrl } = await site(served({ echo, blob: echo, chat: echo }));
  const result = await run(`const lab = connect(LabProtocol, "${wsUrl}"); ${CONVERSATION}`);
  expect(result).toEqual(CONVERSED);
});

describe.each(["HTTP", "a WebSocket"])("a streamed result over %s", (transport) => {
  async function openWith(handlers, body) {
    const { open, wsUrl } = await site(served(handlers));
    const url = transport === "HTTP" ? "/rpc" : wsUrl;
    return open(`const lab = connect(LabProtocol, "${url}"); ${body}`);
  }

  test("arrives as it is made, and its handler ends when the page leaves the loop", async () => {
    const [taken, ended] = [[gate(), gate()], gate()];
    async function* download(_count, { signal }) {
      for (const [index, { opened }] of taken.entries()) {
        yield Uint8Array.of(index);
        await opened;
      }
      yield Uint8Array.of(2);
      ended.open(await whenAborted(signal));
    }
    const page = await openWith(
      { download, note: (index) => taken[index].open() },
      `const items = [];
      for await (const [index] of lab.download(0)) {
        if (items.push(index) === 3) return items;
        lab.note(String(index));
      }`,
    );
    const errors = [];
    page.on("pageerror", (error) => errors.push(error));
    expect(await page.evaluate("result")).toEqual([0, 1, 2]);
    expect(await ended.opened).toMatchObject({ code: "CANCELLED" });
    expect(errors).toEqual([]);
  });

  test("waits for its reader, and its handler ends when the page goes", async () => {
    const LENGTH = 4000;
    const ended = gate();
    let made = 0;
    function* download(_count, { signal }) {
      void whenAborted(signal).then(ended.open);
      while (made++ < LENGTH) yield new Uint8Array(65_536);
    }
    const page = await openWith(
      { download },
      `await (globalThis.items = lab.download(0)[Symbol.asyncIterator]()).next();`,
    );
    await page.evaluate("result");
    expect(await plateau(() => made)).toBeLessThan(LENGTH / 2);
    await page.close();
    expect(await ended.opened).toMatchObject({ code: "CANCELLED" });
  });
});

describe("a Web Worker", () => {
  const CONNECT = `const lab = connect(LabProtocol, new Worker("/worker.js", { type: "module" }));`;
  const FATE = `.catch(({ code, outcome }) => code + " " + outcome)`;
  const worker = `
    const service = new RpcService();
    const echo = (value) => value;
    service.serve(LabProtocol, { echo, blob: echo, chat: echo, note: () => void service.close() });
    service.accept(self);`;

  test("serves with rpcgen/web's service", async () => {
    const { run } = await site(undefined, { worker });
    expect(await run(CONNECT + CONVERSATION)).toEqual(CONVERSED);
  });

  test("refuses calls once its service has closed", async () => {
    const { run } = await site(undefined, { worker });
    const body = `lab.note(""); for (;;) { const fate = await lab.echo("")${FATE}; if (fate) return fate; }`;
    expect(await run(CONNECT + body)).toBe("UNAVAILABLE not-executed");
  });

  test("whose script is missing fails its calls before their deadline", async () => {
    const { run } = await site();
    const call = `return withOptions(lab, { timeoutMs: 10_000 }).echo("")${FATE};`;
    expect(await run(CONNECT + call)).toBe("UNAVAILABLE not-executed");
  });
});

describe("a page that was offline", () => {
  async function pageBehindRelay(handlers = {}) {
    const { url, open } = await site();
    const server = served({ echo, ...handlers }, { allowedOrigins: [url] });
    const network = await relay((await listenWebSocket(server)).port);
    const page = await open(`
      const url = "${network.address.replace("avro", "ws")}";
      globalThis.lab = connect(LabProtocol, url, { retryForMs: 0 });
      await lab.echo("");`);
    await page.evaluate("result");
    async function setOffline(isOffline) {
      await page.context().setOffline(isOffline);
      await expect.poll(() => page.evaluate("navigator.onLine")).toBe(!isOffline);
    }
    return { page, network, setOffline };
  }

  test("leaves a socket that only looks open, and makes its next call on a new one", async () => {
    const { page, network, setOffline } = await pageBehindRelay();
    await setOffline(true);
    network.holdRequests(); // as when a router has forgotten the connection
    await setOffline(false);
    expect(await page.evaluate(`lab.echo("back")`)).toBe("back");
    expect(network.dials).toHaveLength(2);
  });

  test("fails the stream that was cut, and reconnects for its next call", async () => {
    async function* download(_count, { signal }) {
      yield Uint8Array.of(1);
      await whenAborted(signal);
    }
    const { page, network, setOffline } = await pageBehindRelay({ download });
    await page.evaluate(`(globalThis.items = lab.download(0)[Symbol.asyncIterator]()).next()`);
    await setOffline(true);
    network.cut();
    await setOffline(false);
    expect(await page.evaluate(`items.next().catch(({ code }) => code)`)).toBe("UNAVAILABLE");
    expect(await page.evaluate(`lab.echo("back")`)).toBe("back");
  });
});

test.each([
  ["is refused", () => [], "PERMISSION_DENIED not-executed"],
  [
    "is refused if others are listed",
    () => ["https://a.example"],
    "PERMISSION_DENIED not-executed",
  ],
  ["is served with its cookies if it is listed", (own) => [own], "cookie: user=ann"],
  ['is served without them under "*"', () => ["*"], "cookie: undefined"],
])("another origin's WebSocket %s", async (_, originsFor, expected) => {
  const { url, run } = await site();
  const server = served(
    { read: (_key, { peer }) => peer.principal },
    { allowedOrigins: originsFor(url), authenticate: ({ headers }) => `cookie: ${headers.cookie}` },
  );
  const other = await listenWebSocket(server);
  const result = await run(`
    const lab = connect(LabProtocol, "${other.url}");
    return lab.read("").catch(({ code, outcome }) => code + " " + outcome);`);
  expect(result).toBe(expected);
});
