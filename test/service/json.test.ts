import { readFileSync } from "node:fs";
import express from "express";
import { RpcError } from "rpcgen";
import { defineProtocol } from "rpcgen/codec";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { generateFrom } from "../support/generate.js";
import { listenFetch, listenHttp } from "../support/http.js";
import { documentOf, replyChecker } from "../support/json.js";
import { gate, service } from "../support/services.js";

const project = await generateFrom({
  "shop.avdl": `protocol Shop {
    error Short { string message; long cents; }
    record Cart { array<Cart> inner = []; map<string> tags = {}; }
    long pay(string account, long cents = 5) throws Short;
    Cart keep(Cart cart = {});
    void note(string text) oneway;
    @stream(true) array<int> count(int to) throws Short;
    record Keep { string id; }
    record Drop { string id; }
    void act(union { Keep, Drop, float, double } what);
    int sum(array<int> @stream(true) numbers);
  }`,
});
const { ShopProtocol, Short } = await project.load("shop");
const checkReply = replyChecker(documentOf(project.modules));

const HANDLERS = {
  pay: (_account, cents) => cents,
  keep: (cart) => cart,
  note() {},
  act() {},
  count: (to) => Array(to).keys(),
  async sum(numbers) {
    let sum = 0;
    for await (const number of numbers) sum += number;
    return sum;
  },
};

const HOSTS = {
  httpHandler: async (server) => (await listenHttp(server.httpHandler)).url,
  fetchHandler: async (server) => `http://127.0.0.1:${await listenFetch(server.fetchHandler)}`,
  "express.json()": async (server) =>
    (await listenHttp(express().use(express.json()).use("/rpc/Shop", server.httpHandler))).url,
};

async function shop(host, { handlers = {}, options = {}, serve = {} } = {}) {
  const server = service({ json: true, ...options });
  server.serve(ShopProtocol, { ...HANDLERS, ...handlers }, serve);
  const url = `${await HOSTS[host](server)}/rpc`;
  const send = (path, body, headers = {}, init = {}) =>
    fetch(url + (path.includes("/") ? path : `/Shop/${path}`), {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: body?.constructor === Object ? JSON.stringify(body) : body,
      ...init,
    });
  /** Gives the status and then each JSON value, once the document has been seen to allow them. */
  async function post(path, ...rest) {
    const response = await send(path, ...rest);
    const values = (await response.text())
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    const type = response.headers.get("content-type");
    checkReply(
      path in HANDLERS ? `/Shop/${path}` : "/Shop/pay",
      response.status,
      values.length ? type : null,
      values,
    );
    return [response.status, ...values];
  }
  return { server, url, send, post };
}

const failure = (code, outcome, text = "") => ({
  code,
  outcome,
  message: expect.stringContaining(text),
});
const invalid = (text) => [400, failure("INVALID_ARGUMENT", "not-executed", text)];
const short = { error: "Short", message: "too little", fields: { cents: "3" } };
const throwShort = () => {
  throw new Short({ message: "too little", cents: 3n });
};

describe.each(Object.keys(HOSTS))("through %s", (host) => {
  test("each kind of method answers", async () => {
    const noted = gate();
    const { post } = await shop(host, { handlers: { note: noted.open } });
    expect(await post("pay", { account: "a", cents: 30 })).toEqual([200, "30"]);
    expect(await post("note", { text: "é" })).toEqual([202]);
    expect(await noted.opened).toBe("é");
    expect(await post("count", { to: 2 })).toEqual([200, { item: 0 }, { item: 1 }, { end: true }]);
    expect(await post("count", { to: 0 })).toEqual([200, { end: true }]);
    expect(await post("sum", { numbers: [1, 2] })).toEqual([200, 3]);
  });

  test("takes JSON as people type it", async () => {
    const { post } = await shop(host);
    const empty = { inner: [], tags: {} };
    expect(await post("keep")).toEqual([200, empty]);
    expect(await post("keep", "")).toEqual([200, empty]);
    expect(await post("keep", { cart: { newer: 1 } })).toEqual([200, empty]);
    expect(await post("pay", '\ufeff{"account":"a"}')).toEqual([200, "5"]);
    const charset = { "content-type": "Application/JSON; charset=UTF-8" };
    expect(await post("/Shop/pay/?x=1", { account: "a" }, charset)).toEqual([200, "5"]);
    const [, { tags }] = await post("keep", '{"cart":{"tags":{"__proto__":"x"}}}');
    expect(Object.entries(tags)).toEqual([["__proto__", "x"]]);
  });

  test("errors have their statuses", async () => {
    const pay = (account) => {
      if (account === "short") throwShort();
      throw account === "gone" ? new RpcError("NOT_FOUND", "no account") : new Error("a secret");
    };
    const { post, server } = await shop(host, { handlers: { pay, keep: () => 1, sum: undefined } });
    expect(await post("pay", { account: "short" })).toEqual([422, short]);
    expect(await post("pay", { account: "gone" })).toEqual([
      404,
      failure("NOT_FOUND", "executed", "no account"),
    ]);
    expect(await post("pay", { account: "" })).toEqual([
      500,
      failure("INTERNAL", "executed", "pay failed on the server"),
    ]);
    expect(await post("keep")).toEqual([500, failure("INTERNAL", "executed")]);
    expect(await post("sum", { numbers: [] })).toEqual([
      501,
      failure("UNIMPLEMENTED", "not-executed"),
    ]);
    expect(server.errors).toHaveLength(2);
  });

  test("a stream comes as it is made, marks its error, and ends when its reader leaves", async () => {
    const [go, ended] = [gate(), gate()];
    async function* count(to) {
      try {
        if (to > 0) yield to;
        if (to < 2) throwShort();
        await go.opened;
        for (;;) yield 0;
      } finally {
        if (to === 2) ended.open();
      }
    }
    const { post, send } = await shop(host, { handlers: { count }, options: { keepAliveMs: 20 } });
    expect(await post("count", { to: 0 })).toEqual([422, short]);
    expect(await post("count", { to: 1 })).toEqual([200, { item: 1 }, { error: short }]);
    const reader = (await send("count", { to: 2 })).body
      .pipeThrough(new TextDecoderStream())
      .getReader();
    let text = "";
    while (!text.endsWith("\n ")) text += (await reader.read()).value.replace(/ +$/, " ");
    expect(text.trim()).toBe('{"item":2}');
    go.open();
    await reader.cancel();
    await ended.opened;
  });
});

describe.each(["httpHandler", "fetchHandler"])("%s", (host) => {
  test("says what is wrong with a request", async () => {
    const { post } = await shop(host);
    expect(await post("pay", {})).toEqual(invalid("account: expected a string"));
    expect(await post("pay", { acount: "a" })).toEqual(
      invalid('"acount": did you mean "account"?'),
    );
    expect(await post("note", { text: 1 })).toEqual(invalid("text: expected a string, got 1"));
    expect(await post("keep", { cart: { inner: [{ tags: 1 }] } })).toEqual(
      invalid("cart.inner[0].tags"),
    );
    expect(await post("pay", "{account: 'a'}")).toEqual(invalid("the body is not JSON"));
    expect(await post("pay", "[]")).toEqual(invalid("an object of parameters"));
    expect(await post("pay", Buffer.from("\ufeff{}", "utf16le"))).toEqual(invalid("not UTF-8"));
    expect(await post("keep", {}, { "rpcgen-timeout-ms": "1s" })).toEqual(
      invalid("rpcgen-timeout-ms"),
    );
    expect(await post("keep", {}, { "rpcgen-metadata": "a=b" })).toEqual(
      invalid("rpcgen-metadata"),
    );
    expect(await post("keep", {}, { "rpcgen-metadata": '{"rpcgen.x":""}' })).toEqual(
      invalid("reserved"),
    );
    expect(await post("act", { what: { $type: "Drop", id: "" } })).toEqual([200, null]);
    for (const what of [{ $type: "drop", id: "" }, { id: "" }, 0.1])
      expect(await post("act", { what })).toEqual(invalid('{ "$type": "Drop", … }'));
    const notFound = (text) => [404, failure("NOT_FOUND", "not-executed", text)];
    expect(await post("/Shop/pya")).toEqual(notFound('did you mean "pay"?'));
    expect(await post("/shop/pay")).toEqual(notFound('did you mean "Shop"?'));
    expect(await post("/pay")).toEqual(notFound("an endpoint and a method"));
  });

  test("no form and no GET makes a call", async () => {
    const { post, server } = await shop(host);
    for (const type of [
      "text/plain",
      "application/x-www-form-urlencoded",
      "text/plain;application/json",
    ])
      expect((await post("keep", "{}", { "content-type": type }))[0]).toBe(415);
    expect((await post("keep", undefined, {}, { method: "GET" }))[0]).toBe(405);
    expect(server.stats().methods["Shop.keep"].calls).toBe(0);
  });

  test("limits hold", async () => {
    const options = { maxMessageBytes: 2 ** 20, maxDecodedBytes: 2 ** 22 };
    const { post } = await shop(host, { options });
    const over = (status, name) => [status, failure("RESOURCE_EXHAUSTED", "not-executed", name)];
    expect(await post("note", { text: "x".repeat(2 ** 20) })).toEqual(over(413, "maxMessageBytes"));
    for (const depth of [600, 50_000]) {
      const body = `{"cart":${'{"inner":['.repeat(depth)}${"]}".repeat(depth)}}`;
      expect(await post("keep", body)).toEqual(over(429, "maxDepth"));
    }
    const inner = Array(200_000).fill({});
    expect(await post("keep", { cart: { inner } })).toEqual(over(429, "maxDecodedBytes"));
  });

  test("authenticates before it tells what exists or reads the body", async () => {
    const authenticate = ({ credentials, headers }) => credentials.user ?? headers.authorization;
    const pay = (_account, _cents, { peer }) => BigInt(peer.principal);
    const { post } = await shop(host, { options: { authenticate }, handlers: { pay } });
    const stranger = await post("pay", { account: "a" });
    expect(stranger).toEqual([401, failure("UNAUTHENTICATED", "not-executed")]);
    for (const path of ["/Shop/pya", "/Nope/pay", "pay"])
      expect(await post(path, "{")).toEqual(stranger);
    expect(await post("pay", { account: "a" }, { authorization: "7" })).toEqual([200, "7"]);
    expect(await post("pay", { account: "a" }, { "rpcgen-credentials": '{"user":"8"}' })).toEqual([
      200,
      "8",
    ]);
  });

  test("has the interceptors, validation, context and deadline of any call", async () => {
    const ended = [];
    const interceptors = [
      { onEnd: ({ code, context }) => ended.push([code, context.metadata.id]) },
    ];
    const keep = (cart, { responseHeaders }) => (responseHeaders.append("set-cookie", "a=b"), cart);
    const { post, send } = await shop(host, {
      handlers: { keep, pay: () => new Promise(() => {}) },
      serve: { interceptors, validate: { pay: [z.string().min(1)] } },
    });
    const metadata = { "rpcgen-metadata": Buffer.from('{"id":"é"}').toString("latin1") };
    expect((await send("keep", {}, metadata)).headers.get("set-cookie")).toBe("a=b");
    const [status, { issues }] = await post("pay", { account: "" });
    expect([status, issues[0].path]).toEqual([400, ["account"]]);
    expect(await post("pay", { account: "a" }, { "rpcgen-timeout-ms": "200" })).toMatchObject([
      504,
      { code: "DEADLINE_EXCEEDED" },
    ]);
    expect(await post("keep", {}, { "rpcgen-fencing-token": "1" })).toMatchObject([
      400,
      { code: "FAILED_PRECONDITION" },
    ]);
    expect(ended.slice(0, 3)).toEqual([
      ["OK", "é"],
      ["INVALID_ARGUMENT", undefined],
      ["DEADLINE_EXCEEDED", undefined],
    ]);
  });

  test("goes on taking Avro, and refuses once it is closed", async () => {
    const { post, url, server } = await shop(host);
    expect(await service().connect(ShopProtocol, url).pay("a", 1n)).toBe(1n);
    await server.close();
    expect(await post("keep")).toEqual([503, failure("UNAVAILABLE", "not-executed")]);
  });

  test("is off by default", async () => {
    const response = await (await shop(host, { options: { json: undefined } })).send("keep", {});
    expect([response.status, await response.text()]).toEqual([
      415,
      expect.stringContaining("json is off"),
    ]);
  });
});

test("code from before there was JSON is told to generate again", async () => {
  const { server, post } = await shop("httpHandler");
  const definition = { protocol: "Old", messages: {} };
  server.serve(defineProtocol({ definition, methods: [], createStub: () => ({}) }), {});
  expect(await post("/Old/any")).toEqual([
    501,
    failure("UNIMPLEMENTED", "not-executed", "generate again"),
  ]);
});

test("a service without the option loads none of it", () => {
  const loaded = new Set(["./index.js"]);
  const textOf = (file) => readFileSync(`dist/bundle/${file}`, "utf8");
  for (const file of loaded)
    for (const [, other] of textOf(file).matchAll(/^(?:import|export) [^(]*?'(\.\/.*)';$/gm))
      loaded.add(other);
  const code = [...loaded].map(textOf).join();
  expect(code).toContain("class CallQueue");
  expect(code).not.toMatch(/class (Form|JsonExchange)\b/);
});
