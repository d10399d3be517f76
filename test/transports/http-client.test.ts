import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import * as web from "rpcgen/web";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { httpLab, listenHttp } from "../support/http.js";
import { gate, service } from "../support/services.js";

/** A server behind a front, which gives its next requests to the functions in `faults`. */
async function fronted() {
  const runs = [];
  const run = (text) => (runs.push(text), text);
  const server = service();
  server.serve(LabProtocol, { echo: run, read: run, write: run, note: run, blob: (data) => data });
  const faults = [];
  const listening = await listenHttp((...exchange) =>
    (faults.shift() ?? server.httpHandler)(...exchange),
  );
  const loseReply = (request, response) => {
    response.end = () => response.destroy();
    server.httpHandler(request, response);
  };
  return { ...listening, runs, faults, loseReply };
}

const answer =
  (status, body = "", headers = {}) =>
  (_request, response) =>
    response.writeHead(status, headers).end(body);

function framed(hex) {
  return Buffer.from(`${(hex.length / 2).toString(16).padStart(8, "0")}${hex}00000000`, "hex");
}

const clients = {
  node(url, options = {}, connectOptions = {}) {
    return service(options).connect(LabProtocol, url, connectOptions);
  },
  web: (url, options = {}, connectOptions = {}) =>
    web.connect(LabProtocol, url, { ...options, ...connectOptions }),
};

describe.each(Object.entries(clients))("%s", (_name, connect) => {
  test.each([
    [400, "INVALID_ARGUMENT", "unknown"],
    [401, "UNAUTHENTICATED", "unknown"],
    [403, "PERMISSION_DENIED", "unknown"],
    [404, "UNIMPLEMENTED", "unknown"],
    [429, "RESOURCE_EXHAUSTED", "unknown"],
    [200, "INTERNAL", "unknown"],
    [307, "INTERNAL", "unknown"],
    [500, "INTERNAL", "unknown"],
    [502, "UNAVAILABLE", "unknown"],
  ])("a page with status %i is %s, %s", async (status, code, outcome) => {
    const { url, faults, runs } = await fronted();
    faults.push(answer(status, "<html>", { "content-type": "text/html", location: url }));
    const stub = connect(url);
    const message = `${url} answered with HTTP status ${status} and text/html`;
    await expect(stub.echo("lost")).rejects.toMatchObject({ code, outcome, message });
    expect(await stub.echo("next")).toBe("next");
    expect(runs).toEqual(["next"]);
  });

  test("after a lost reply, only an idempotent call is sent again", async () => {
    const { url, faults, runs, loseReply } = await fronted();
    const stub = connect(url);
    for (const name of ["echo", "write"]) {
      faults.push(loseReply);
      await expect(stub[name](name)).rejects.toMatchObject({
        code: "UNAVAILABLE",
        outcome: "unknown",
      });
    }
    faults.push(loseReply, answer(503));
    expect(await stub.read("read")).toBe("read");
    expect(runs).toEqual(["echo", "write", "read", "read"]);
  });

  test("a tell that is never answered is reported, and holds later calls only so long", async () => {
    const { url, faults } = await fronted();
    faults.push(() => {});
    const lost = gate();
    const stub = connect(url, { timeoutMs: 100, onError: lost.open });
    stub.note("stuck");
    expect(await lost.opened).toMatchObject({ code: "DEADLINE_EXCEEDED", outcome: "unknown" });
    faults.length = 0;
    expect(await web.withOptions(stub, { timeoutMs: 30_000 }).echo("next")).toBe("next");
  });

  test("a reply over the limit fails its call", async () => {
    const { url, faults } = await fronted();
    const stub = connect(url, { maxMessageBytes: 1000 });
    const justOver = framed(`000000000000e012${"00".repeat(1200)}`);
    for (const body of [justOver, new Uint8Array(2 ** 20)]) {
      faults.push(answer(200, body));
      await expect(stub.blob(new Uint8Array())).rejects.toMatchObject({
        code: "RESOURCE_EXHAUSTED",
        outcome: "unknown",
      });
    }
  });

  test("more calls at once than it has exchanges for", async () => {
    const stub = connect((await fronted()).url);
    const texts = Array.from({ length: 200 }, (_, index) => `${index}`);
    expect(await Promise.all(texts.map((text) => stub.echo(text)))).toEqual(texts);
  });

  test.each([
    ["an object", { "X-Key": "k" }, "k"],
    ["a Headers", new Headers({ "X-Key": "k" }), "k"],
    ["a Map", new Map([["X-Key", "k"]]), "k"],
    [
      "pairs",
      [
        ["x-key", "k"],
        ["x-key", "l"],
      ],
      "k, l",
    ],
    ["a number as a value", { "x-key": 5 }, "5"],
  ])("headers: %s", async (_kind, headers, expected) => {
    const { url } = await httpLab(
      { echo: (_text, { peer }) => peer.principal },
      { server: { authenticate: ({ headers }) => headers["x-key"] } },
    );
    expect(await connect(url, {}, { headers }).echo("")).toBe(expected);
  });

  test.each([
    ["a function as a value", { a: () => "secret" }],
    ["a promise", Promise.resolve({ a: "secret" })],
    ["a string", "a: secret"],
    ["a list of strings", ["a", "secret"]],
    ["a missing value", { a: undefined }],
    ["an object as a value", { a: { b: "secret" } }],
    ["a line break", { a: "secret\r\nb: c" }],
    ["a whole line as a name", { "a: secret": "" }],
  ])("headers are refused, and not repeated: %s", (_kind, headers) => {
    const attempt = () => connect("http://127.0.0.1:1", {}, { headers });
    expect(attempt).toThrow(TypeError);
    expect(attempt).toThrow(/^headers(?!.*secret)/s);
  });

  test("a password in the address is refused, and not repeated", () => {
    expect(() => connect("http://ann:secret@127.0.0.1/")).toThrow(/^an address takes no password/);
  });
});

test("any call that a closing server refuses is sent again, and tells keep their order", async () => {
  const { url, faults, runs } = await fronted();
  const closed = service();
  await closed.close();
  faults.push(closed.httpHandler, closed.httpHandler);
  const stub = clients.node(url);
  stub.note("a");
  stub.note("b");
  await stub.write("c");
  expect(runs).toEqual(["a", "b", "c"]);
});

test("a call waits for a server that is not there yet, and has not run if none comes", async () => {
  const { url, http, runs } = await fronted();
  const { port } = http.address();
  await once(http.close(), "close");
  const impatient = clients.node(url, { retryForMs: 0 }).write("never");
  await expect(impatient).rejects.toMatchObject({ code: "UNAVAILABLE", outcome: "not-executed" });
  const patient = clients.node(url, { retryForMs: 30_000 }).write("once");
  setTimeout(() => http.listen(port, "127.0.0.1"), 100);
  expect(await patient).toBe("once");
  expect(runs).toEqual(["once"]);
});

test("closing the client sends its tells, and frees its sockets", async () => {
  const notes = [];
  const { stub, client, sockets } = await httpLab({ note: (text) => void notes.push(text) });
  stub.note("a");
  stub.note("b");
  await client.close();
  expect(notes).toEqual(["a", "b"]);
  await expect
    .poll(() => sockets.every((socket) => socket.destroyed), { timeout: 3000 })
    .toBe(true);
});

describe("a fenced call, once its address has passed to a foreign server", () => {
  /** It answers BOTH to our hash if `knowsUs`, and else NONE. */
  async function takenOver(knowsUs) {
    const { url, faults } = await fronted();
    const stub = service().connect(LabProtocol, url, { fencingToken: 1n });
    await service().ping(stub);
    const ran = [];
    async function foreign(request, response) {
      const body = await buffer(request);
      const runs =
        body.includes(LabProtocol.text) || (knowsUs && body.subarray(4, 20).some(Boolean));
      if (runs) ran.push(body);
      response.end(framed(runs ? "00000000000000" : "04000000"));
    }
    faults.push(foreign, foreign, foreign, foreign);
    return { stub, ran };
  }
  const refused = { code: "FAILED_PRECONDITION", outcome: "not-executed" };

  test("does not run there", async () => {
    const { stub, ran } = await takenOver(false);
    await expect(stub.echo("")).rejects.toMatchObject(refused);
    expect(ran).toEqual([]);
  });

  test("is the last to be sent, if that server knew our hash and so ran it", async () => {
    const { stub, ran } = await takenOver(true);
    await expect(stub.echo("")).rejects.toMatchObject({ ...refused, outcome: "unknown" });
    await expect(stub.echo("")).rejects.toMatchObject(refused);
    expect(ran).toHaveLength(1);
  });
});

test("an at-most-once call that a browser posts twice runs once", async () => {
  const { url, runs } = await fronted();
  const twice = (url, init) => fetch(url, init).then(() => fetch(url, init));
  const [one, other] = [1, 2].map(() => clients.web(url, { fetch: twice }));
  expect([await one.write("a"), await one.write("b"), await other.write("c")]).toEqual([
    "a",
    "b",
    "c",
  ]);
  await one.echo("plain");
  expect(runs).toEqual(["a", "b", "c", "plain", "plain"]);
});

test("rpcgen/web marks an at-most-once call for any retry cache, and Node does not", async () => {
  const { url, faults } = await fronted();
  const tickets = [];
  async function record(request, response) {
    const body = (await buffer(request)).toString("latin1");
    const [, length, rest] = /rpcgen\.once(.)(.*)/s.exec(body) ?? [];
    tickets.push(rest?.slice(0, length.charCodeAt(0) / 2));
    response.end(framed("00000000000000"));
  }
  faults.push(record, record, record, record);
  const page = clients.web(url);
  await page.write("");
  await page.write("");
  await page.echo("");
  await clients.node(url).write("");
  const id = Number(tickets[0].slice(2));
  expect(id).toBeGreaterThan(0);
  expect(tickets).toEqual([`* ${id}`, `* ${id + 1}`, undefined, undefined]);
});

test.each(["before", "after"])(
  "a socket that aged while the process was blocked, %s the call was made, is not used",
  async (when) => {
    const { url, http, sockets, runs } = await fronted();
    http.keepAliveTimeout = 2000; // the client keeps one second less
    const stub = clients.node(url, { retryForMs: 0 });
    await stub.echo("first");
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    function block() {
      vi.setSystemTime(Date.now() + 2500);
      for (const socket of sockets) socket.destroy();
    }
    if (when === "before") block();
    const second = stub.echo("second");
    if (when === "after") block();
    expect(await second).toBe("second");
    expect(runs).toEqual(["first", "second"]);
  },
);

test("a call is sent again if its new socket is reset unread, as a server's backlog is at its close", async () => {
  const { url, http, sockets, runs, faults } = await fronted();
  const stub = clients.node(url, { retryForMs: 30_000 });
  http.prependOnceListener("request", (_request, response) =>
    response.setHeader("connection", "close"),
  );
  await stub.echo("first");
  const reset = ({ socket }) => ((faults.length = 0), socket.resetAndDestroy());
  faults.push(reset);
  http.once("checkContinue", reset);
  expect(await stub.echo("second")).toBe("second");
  expect([runs, sockets.length]).toEqual([["first", "second"], 3]);
});

test("rpcgen/web refuses at once what could never work", () => {
  expect(() => web.connect(LabProtocol, "avro://127.0.0.1:1")).toThrow(/http\(s\)/);
  expect(() => web.connect(LabProtocol, "http://127.0.0.1:1", { headers: { a: "b\nc" } })).toThrow(
    TypeError,
  );
});
