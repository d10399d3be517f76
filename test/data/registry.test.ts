/** A registry that misbehaves on demand. test/kafka has a real one. */
import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { RegistryError, SchemaRegistry } from "rpcgen/avro";
import { DecodeError } from "rpcgen/codec";
import { AccountCodec } from "../../generated/bank.js";
import { listenHttp } from "../support/http.js";
import { avscBytes, codecFor, OLD_ACCOUNT, record } from "./support.js";

const account = { id: "a", cents: 5n };
const own = { schema: AccountCodec.schemaText };
const stored = (schema, references = []) => ({ schema: JSON.stringify(schema), references });
const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );

function framed(id, payload = AccountCodec.encode(account)) {
  const message = Buffer.concat([Buffer.alloc(5), payload]);
  message.writeUInt32BE(id, 1);
  return message;
}

/** @param answers By method and path: JSON, or a function of the response. */
async function registryWith(answers, options = {}) {
  const requests = [];
  const { url, http } = await listenHttp(async (request, response) => {
    const line = `${request.method} ${request.url}`;
    requests.push({ line, headers: request.headers, body: await text(request) });
    const answer = answers[line] ?? answers["*"] ?? status(404, 40403);
    if (typeof answer === "function") answer(response);
    else response.end(JSON.stringify(answer));
  });
  const registry = new SchemaRegistry({ url, ...options });
  return { url, http, requests, registry, subject: registry.subject("a", AccountCodec) };
}

const status =
  (code, error_code = code) =>
  (response) =>
    response
      .writeHead(code, { location: "/moved" })
      .end(JSON.stringify({ error_code, message: "no\n" }));

describe("decoding", () => {
  test("asks once for each id, however many wait, and resolves its schema", async () => {
    const { registry, subject, requests } = await registryWith({ "*": stored(OLD_ACCOUNT) });
    const payload = avscBytes(OLD_ACCOUNT, { cents: 5, closed: true, id: "a" });
    const messages = Array.from({ length: 200 }, (_, at) => framed(2 ** 31 + (at % 50), payload));
    expect(await Promise.all(messages.map(subject.decode))).toEqual(messages.map(() => account));
    expect(await registry.subject("b", AccountCodec).decode(messages[0])).toEqual(account);
    expect(requests).toHaveLength(50);
    expect(requests[0].line).toMatch(/^GET \/schemas\/ids\/21474836\d\d$/);
  });

  test("a tombstone needs no registry", async () => {
    const { subject, requests } = await registryWith({});
    expect([await subject.decode(null), await subject.encode(null), requests]).toEqual([
      null,
      null,
      [],
    ]);
  });

  test("follows references, shared and circular ones too, and keeps logical types", async () => {
    const to = (name) => ({ name, subject: `s/${name}`, version: 2 });
    const at = (unit) => ({ type: "long", logicalType: `timestamp-${unit}` });
    const { registry, requests } = await registryWith({
      "GET /schemas/ids/1": stored(record("Trip", { start: "x.Stop", kind: "x.Kind" }), [
        to("x.Stop"),
        to("x.Kind"),
      ]),
      "GET /subjects/s%2Fx.Stop/versions/2": stored(
        record("x.Stop", { at: at("micros"), kind: "Kind" }),
        [to("x.Kind")],
      ),
      "GET /subjects/s%2Fx.Kind/versions/2": stored(
        { type: "enum", name: "x.Kind", symbols: ["A", "B"] },
        [to("x.Stop")],
      ),
    });
    const codec = await codecFor(record("Trip", { start: record("x.Stop", { at: at("millis") }) }));
    const message = framed(1, Buffer.of(...avscBytes("long", 7000), 2, 0));
    expect(await registry.subject("t", codec).decode(message)).toEqual({
      start: { at: new Date(7) },
    });
    expect(requests).toHaveLength(3);
  });

  test.each([
    ["it starts with 0x7b, not the magic byte 0x00", Buffer.from('{"id":"a"}')],
    ["0 bytes are too few", Buffer.of()],
    ["4 bytes are too few", Buffer.alloc(4)],
    ["it ends too soon", framed(1).subarray(0, -1)],
    ['is "PROTOBUF", not Avro', framed(2)],
    ["the writer's schema cannot be read", framed(3)],
    ["unknown schema id 4", framed(4)],
  ])("a bad message is a DecodeError: %s", async (problem, message) => {
    const { subject } = await registryWith({
      "GET /schemas/ids/1": own,
      "GET /schemas/ids/2": { schema: "message A {}", schemaType: "PROTOBUF" },
      "GET /schemas/ids/3": { schema: "{" },
    });
    const error = await failureOf(subject.decode(message));
    expect(error).toBeInstanceOf(DecodeError);
    expect(error.message).toContain(problem);
  });

  test("a plain decode hints at the wire format", () => {
    expect(() => AccountCodec.decode(framed(1))).toThrow("schema registry");
    expect(() => AccountCodec.decode(Buffer.of(2, 97, 1, 0, 0))).toThrow(/left over$/);
  });

  test("made-up ids reach the registry at a bounded rate, and are not refused for ever", async () => {
    const answers = { "GET /schemas/ids/1": own };
    const { subject, requests } = await registryWith(answers);
    await subject.decode(framed(1));
    for (let round = 0; round < 3; round++) await failureOf(subject.decode(framed(2)));
    expect(requests).toHaveLength(2);

    const flood = Array.from({ length: 1000 }, (_, at) =>
      failureOf(subject.decode(framed(9 + at))),
    );
    const kinds = (await Promise.all(flood)).map((error) => error.code ?? error.name);
    expect(requests.length).toBeLessThan(200);
    expect(new Set(kinds)).toEqual(new Set(["DecodeError", "RESOURCE_EXHAUSTED"]));
    expect(await subject.decode(framed(1))).toEqual(account);

    answers["GET /schemas/ids/2"] = own;
    await expect.poll(() => subject.decode(framed(2)), { interval: 50 }).toEqual(account);
  });
});

describe("a bad moment is a RegistryError", () => {
  test.each([
    ["UNAVAILABLE", 'HTTP 503: "no\\n"', status(503)],
    ["UNAVAILABLE", "is unreachable", (response) => response.destroy()],
    ["UNAVAILABLE", "not that of a registry", (response) => response.end("<html>")],
    ["UNAVAILABLE", "not that of a registry", { schema: " ".repeat(2 ** 24) }],
    ["UNAUTHENTICATED", "refused GET /schemas/ids/1 with HTTP 401", status(401)],
    ["PERMISSION_DENIED", "HTTP 403", status(403, 40301)],
    ["RESOURCE_EXHAUSTED", "HTTP 429", status(429)],
    ["NOT_FOUND", "HTTP 404", status(404)],
    ["FAILED_PRECONDITION", "HTTP 307", status(307)],
  ])("%s: %s, which is not remembered", async (code, problem, answer) => {
    const answers = { "*": answer };
    const { subject } = await registryWith(answers);
    const error = await failureOf(subject.decode(framed(1)));
    expect(error).toBeInstanceOf(RegistryError);
    expect(error).toMatchObject({ code, message: expect.stringContaining(problem) });
    answers["*"] = own;
    expect(await subject.decode(framed(1))).toEqual(account);
  });

  test.each([
    ["no answer", () => {}, undefined],
    ["half an answer", (response) => response.write("{"), undefined],
    ["headers that never come", own, () => new Promise(() => {})],
  ])("%s times out, also for those in the queue", async (_, answer, headers) => {
    const { subject } = await registryWith({ "*": answer }, { timeoutMs: 50, headers });
    const errors = await Promise.all(
      [...Array(50).keys()].map((id) => failureOf(subject.decode(framed(id)))),
    );
    expect(new Set(errors.map(({ code }) => code))).toEqual(new Set(["DEADLINE_EXCEEDED"]));
  });

  test("errors show no secret", async () => {
    const { url } = await registryWith({ "*": (response) => response.destroy() });
    for (const options of [
      { url: url.replace("//", "//me:secret@") },
      { url, headers: { authorization: "secret\nx: y" } },
    ]) {
      const error = await failureOf(
        new SchemaRegistry(options).subject("a", AccountCodec).encode(account),
      );
      expect(error).toBeInstanceOf(RegistryError);
      expect(inspect(error)).not.toContain("secret");
    }
  });
});

describe("encoding", () => {
  test.each([
    [undefined, "POST /api/subjects/a%2F..%3F%20%C3%A9"],
    [{ register: true }, "POST /api/subjects/a%2F..%3F%20%C3%A9/versions"],
  ])("with %j asks once: %s", async (options, line) => {
    const { url, requests } = await registryWith({ [line]: { id: 100_001 } });
    const registry = new SchemaRegistry({ url: `${url.replace("//", "//me:p%40ss@")}/api/` });
    const encode = () => registry.subject("a/..? é", AccountCodec, options).encode(account);
    expect([...(await Promise.all([encode(), encode()])), await encode()]).toEqual(
      Array(3).fill(framed(100_001)),
    );
    const headers = { authorization: `Basic ${btoa("me:p@ss")}` };
    expect(requests).toMatchObject([{ line, headers, body: JSON.stringify(own) }]);
  });

  test("a lookup finds the same schema in other words, and registers nothing", async () => {
    const answers = {
      "GET /subjects/a/versions": [1],
      "GET /subjects/a/versions/1": { id: 7, ...stored(OLD_ACCOUNT) },
      "GET /subjects/a/versions/2": { id: 8, ...stored({ ...AccountCodec.schema, doc: "Hi" }) },
    };
    const { subject, requests } = await registryWith(answers);
    await expect(subject.encode(account)).rejects.toThrow('not registered under the subject "a"');
    answers["GET /subjects/a/versions"].push(2);
    expect(await subject.encode(account)).toEqual(framed(8));
    expect(requests.map(({ line }) => line)).not.toContain("POST /subjects/a/versions");
  });

  test("a token is asked for each request, and a context's ids are its own", async () => {
    let count = 0;
    const headers = async () => ({ authorization: `Bearer ${++count}` });
    const { registry, requests } = await registryWith({ "*": own }, { headers });
    for (const name of ["a", ":.test:a"])
      await registry.subject(name, AccountCodec).decode(framed(1));
    expect(requests.map(({ line, headers }) => [line, headers.authorization])).toEqual([
      ["GET /schemas/ids/1", "Bearer 1"],
      ["GET /schemas/ids/1?subject=%3A.test%3Aa", "Bearer 2"],
    ]);
  });

  test("a message that is only bytes has no length", async () => {
    const { registry } = await registryWith({ "*": { id: 1, ...stored("bytes") } });
    const { encode, decode } = registry.subject("a", await codecFor("bytes"));
    const bytes = new Uint8Array(200).fill(255);
    expect([await encode(bytes), await decode(framed(1, bytes))]).toEqual([
      framed(1, bytes),
      bytes,
    ]);
  });

  test("nor has a decimal", async () => {
    const schema = { type: "bytes", logicalType: "decimal", precision: 9, scale: 2 };
    const { registry } = await registryWith({ "*": { id: 1, ...stored(schema) } });
    const { encode, decode } = registry.subject("a", await codecFor(schema));
    const message = framed(1, Uint8Array.of(100));
    expect([await encode("1.00"), await decode(message)]).toEqual([message, "1.00"]);
  });

  test("one subject's refusal is not given to another", async () => {
    const { registry, subject } = await registryWith({ "POST /subjects/b": status(503) });
    for (let count = 0; count < 60; count++) await failureOf(subject.encode(account));
    const { code } = await failureOf(registry.subject("b", AccountCodec).encode(account));
    expect(["RESOURCE_EXHAUSTED", "UNAVAILABLE"]).toContain(code);
  });

  test("made-up ids push no known schema out", async () => {
    const { registry, subject } = await registryWith({ "GET /schemas/ids/1": own });
    await subject.decode(framed(1));
    await Promise.allSettled(
      Array.from({ length: 4200 }, (_, at) => subject.decode(framed(at + 2))),
    );
    expect(await registry.subject("b", AccountCodec).decode(framed(1))).toEqual(account);
  });

  test("a fetch that ignores its signal is timed out, and gets no undefined header", async () => {
    let sent;
    const fetch = (_url, { headers }) => ((sent = headers), new Promise(() => {}));
    const { subject } = await registryWith(
      {},
      { fetch, timeoutMs: 200, headers: { authorization: undefined } },
    );
    expect((await failureOf(subject.decode(framed(1)))).code).toBe("DEADLINE_EXCEEDED");
    expect(sent?.has("authorization")).toBeFalsy();
  });

  test("a password that would pass for a path is refused, and not shown", () => {
    const make = () => new SchemaRegistry({ url: "https://key:/secret@127.0.0.1" });
    expect(make).toThrow(/^url: escape its user and its password with encodeURIComponent$/);
  });

  test("wrong arguments are refused before any request", async () => {
    const { url, registry, subject, requests } = await registryWith({});
    await expect(subject.encode({ id: 1 })).rejects.toMatchObject({ name: "EncodeError" });
    expect(() => registry.subject("..", AccountCodec)).toThrow("the name of a subject");
    expect(() => registry.subject("a", AccountCodec.schema)).toThrow("expected a codec");
    expect(() => new SchemaRegistry({ url: "localhost:8081" })).toThrow("http://");
    expect(() => new SchemaRegistry({ url, auth: {} })).toThrow('no option "auth"');
    expect(requests).toEqual([]);
  });
});
