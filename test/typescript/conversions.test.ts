import { DecodeError, EncodeError } from "rpcgen";
import { describe, expect, test } from "vitest";
import { changesBetween } from "../breaking/support.js";
import { documentOf, throughJson } from "../support/json.js";
import { service } from "../support/services.js";
import { compile, generate } from "./compile.js";
import { CONVERSIONS, EVENTS, SHOP, VALUES } from "./conversion-samples.js";

const it = await compile(SHOP, {
  "values.ts": VALUES,
  "conversions.ts": CONVERSIONS,
  "events.avdl": EVENTS,
});
const { Amount, Tip, Id, Money, Tree, Box, Micros, Span, Point, Nested, hooks } =
  await it.loadInput("values.ts");
const { Short } = await it.loadInput("main.ts");
const events = await it.load("events");
const amount = (text = "1.5") => new Amount(text);
const thrown = (action) => {
  try {
    action();
  } catch (error) {
    return error;
  }
  return expect.fail("nothing was thrown");
};

test("the output passes the strictest checks, and Avro input has the conversions' types", async () => {
  const usage = `
    import type { Event, Price } from "./generated/events.js";
    import type { Amount, Micros } from "./idl/values.js";
    export const check = (event: Event, price: Price): [Micros, Amount, Amount] =>
      [event.at, event.total, price];`;
  expect(await it.typeErrors(usage)).toEqual([]);
  expect(it.warnings).toEqual([]);
});

test("JSON and OpenAPI have the wire types, for both kinds of input", () => {
  expect(throughJson(it.codec("Line"), { price: amount() })).toEqual({ price: "1.5" });
  expect(throughJson(events.PriceCodec, amount("1.50"))).toBe("1.50");
  const { schemas } = documentOf(it.modules).components;
  expect(schemas.Line.properties.price).toEqual({ type: "string" });
});

describe("TypeScript input", () => {
  test("a schema has only the wire type", () => {
    expect(it.schema("Line").fields.map(({ type }) => type)).toEqual([
      "string",
      ["null", "string"],
    ]);
    expect(it.field("Kinds", "money").type).toMatchObject({ type: "record", name: "Money" });
    expect(it.field("Kinds", "at").type).toEqual({ type: "long", logicalType: "timestamp-micros" });
    expect(it.field("Kinds", "span").type).toMatchObject({ size: 12, logicalType: "duration" });
    expect(it.schema("ById")).toEqual({ type: "map", values: "string" });
    expect(it.bytes("Line", { price: amount() })).toBe("06 31 2e 35 00");
  });

  test("values arrive as instances, wherever they stand", () => {
    const money = new Money(amount(), "EUR");
    it.carries("Kinds", {
      money,
      at: new Micros(5n),
      span: new Span(new Uint8Array(12).fill(1)),
      tree: new Tree([new Tree([]), new Tree([new Tree([])])]),
      page: { items: [amount()] },
      box: new Box(true),
      point: new Point(1),
      frozen: amount(),
      branded: amount(),
      pair: [amount(), new Id(1)],
      set: new Set([amount()]),
      byMoney: new Map([[money, amount()]]),
      byName: { a: amount() },
    });
    it.carries("ById", new Map([[new Id(1), amount()]]));
  });

  test("`is` finds the branch of a union, a subclass's first", () => {
    const money = new Money(amount(), "EUR");
    it.carries("Mixed", null, "1.5", amount(), new Tip("2"), new Id(3), money, { note: "a" });
    expect(it.schema("Mixed")).toContain("string");
    it.carries("Holder", { of: amount() }, { of: "a" }, { of: { deep: 1 } }, { of: new Id(1) });
    it.carries("Lists", [amount()], ["a"], []);
  });

  test("a default is a value of the wire type", () => {
    const fields = [{ name: "name", type: "string" }];
    const old = it.codec("Priced").resolve({ type: "record", name: "Priced", fields });
    expect(old.decode(Uint8Array.of(0))).toStrictEqual({ name: "", price: amount("9") });
  });

  test("a wrong value, and one that the conversion throws for, fail with their path", () => {
    const encode = (price) => thrown(() => it.codec("Order").encode({ lines: [{ price }] }));
    expect(encode("1").message).toBe('order.lines[0].price: expected an Amount, got "1"');
    const error = encode(amount("unsendable"));
    expect(error).toBeInstanceOf(EncodeError);
    expect(error.path).toEqual(["order", "lines", 0, "price"]);
    expect([error.message.includes("secret"), error.cause.message]).toEqual([false, "secret"]);
  });

  test.each([
    ["Order", { lines: [{ price: amount() }, { price: amount("bad") }] }, ["lines", 1, "price"]],
    ["ById", new Map([[new Id(7), amount("bad")]]), ["7"]],
    ["Holder", { of: amount("bad") }, ["of"]],
    ["Deep", { a: [new Set([amount(), amount("bad")])] }, ["a", 0, 1]],
  ])("what fromWire refuses in a %s fails with its path", (name, value, path) => {
    const error = thrown(() => it.codec(name).decode(it.codec(name).encode(value)));
    expect(error).toBeInstanceOf(DecodeError);
    expect(error.path.slice(1)).toEqual(path);
    expect(error.message).toMatch(/^\w+\S*: cannot be converted to an Amount$/);
    expect(error.cause.message).toBe("secret");
  });

  test("a conversion may use a codec while a codec is at work", () => {
    hooks.codec = it.codec("Line");
    it.carries("Outer", { nested: new Nested({ price: amount() }), after: "still here" });
  });
});

describe("calls", () => {
  const handlers = {
    add: (line) => new Amount(`${line.price.text}0`),
    refuse() {
      throw Object.assign(new Short("no"), { by: amount() });
    },
    async *echo(items) {
      yield* items;
    },
  };
  async function connect(protocol = it.module.ShopProtocol, server = service()) {
    server.serve(it.module.ShopProtocol, handlers);
    return service().connect(protocol, (await server.listen()).address);
  }

  test("carry converted parameters, results, errors and streams", async () => {
    const shop = await connect();
    expect(await shop.add({ price: amount() })).toStrictEqual(amount("1.50"));
    expect((await shop.refuse().catch((error) => error)).by).toStrictEqual(amount());
    const items = [];
    for await (const item of shop.echo(ReadableStream.from([amount("1"), amount("2")]))) {
      items.push(item);
    }
    expect(items).toStrictEqual([amount("1"), amount("2")]);
  });

  test("fail alone, and the peer gets the path without the conversion's text", async () => {
    const server = service();
    const shop = await connect(undefined, server);
    const [bad, good] = [shop.add({ price: amount("bad") }), shop.add({ price: amount() })];
    await expect(bad).rejects.toMatchObject({
      code: "INVALID_ARGUMENT",
      outcome: "not-executed",
      message: "line.price: cannot be converted to an Amount",
    });
    expect(await good).toStrictEqual(amount("1.50"));
    expect(server.errors.map(({ cause }) => cause.message)).toEqual(["secret"]);
  });

  test("work with a version that has the wire type", async () => {
    const old = await compile(`
      import type { RpcGateway } from "rpcgen";
      export interface Line { gone: boolean; price: string }
      export interface Shop extends RpcGateway { add(line: Line): Promise<string> }`);
    const shop = await connect(old.module.ShopProtocol);
    expect(await shop.add({ gone: true, price: "2" })).toBe("20");
    await expect(shop.add({ gone: true, price: "bad" })).rejects.toThrow("line.price: cannot be");
  });
});

describe("Avro input", () => {
  const event = { at: new Micros(1n), total: amount("1.50"), price: amount("2.00"), any: "a" };
  const carry = (value) => events.EventCodec.decode(events.EventCodec.encode(value));

  test("a logical type gets its conversion's type, in defaults and unions too", () => {
    expect(carry(event)).toStrictEqual({ ...event, since: new Micros(7n), until: "forever" });
    for (const any of [null, amount("3.00"), new Micros(2n), { note: "a" }]) {
      expect(carry({ ...event, any }).any).toStrictEqual(any);
    }
    expect(carry({ ...event, until: new Date(5) }).until).toEqual(new Date(5));
  });

  test("a fixed's own codec converts", () => {
    const { encode, decode } = events.PriceCodec;
    expect(decode(encode(amount("2.5")))).toStrictEqual(amount("2.50"));
  });
});

const define = (name, type, wire, more = "") => `
  export const ${name} = defineConversion({ ${more}
    is: (value: unknown): value is ${type} => true,
    toWire: (value: ${type}): ${wire} => null!,
    fromWire: (wire: ${wire}): ${type} => null!,
  });`;
const HEAD = `
  import type { RpcGateway } from "rpcgen";
  import { defineConversion } from "rpcgen/codec";
  export class A { a() {} }`;

test("conversions that break a rule are errors", async () => {
  const source = [
    HEAD,
    "class B { b() {} } class C { c() {} } class D { d() {} } class E { e() {} }",
    "class Sub extends A { sub = 1 } interface Plain { x: number }",
    define("first", "A", "string"),
    define("second", "A", "number"),
    define("plain", "Plain", "string"),
    define("url", "URLSearchParams", "[string, string][]"),
    define("micros", "Date", "bigint", 'logicalType: "timestamp-micros",'),
    define("again", "B", "bigint", 'logicalType: "timestamp-micros",'),
    define("wrong", "C", "string", 'logicalType: "timestamp-nanos",'),
    define("code", "D", "() => void"),
    define("vague", "E", "any"),
    "export interface G extends RpcGateway { f(at: Date, sub: Sub): void }",
  ];
  const error = await generate({ "main.ts": source.join("\n") }).catch((failure) => failure);
  expect(error.message.split("\n").sort()).toEqual([
    'in "G.f", "at" has the conversion "micros", which would change the schema of Date, which can be sent without it',
    'in "G.f", "sub" is a class with methods, and "Sub.a" would not arrive',
    'the conversion "again" is for "timestamp-micros", as "micros" in main.ts is',
    'the conversion "code" has a wire type that is a function, which cannot be sent',
    'the conversion "plain" would change the schema of Plain, which can be sent without it',
    'the conversion "second" is for A, as "first" in main.ts is',
    'the conversion "url" would change the schema of URLSearchParams, which can be sent without it',
    'the conversion "vague" does not say which types it converts',
    'the conversion "wrong" has the wire type string, which "timestamp-nanos" does not',
  ]);
});

test("a conversion holds for inputs under another tsconfig.json", async () => {
  const { output } = await generate({
    "main.ts": HEAD + define("a", "A", "string"),
    "other/tsconfig.json": "{}",
    "other/user.ts": 'import type { A } from "../main.js"; export interface User { a: A }',
  });
  expect(output["other/user.ts"]).toContain('toWire(writer, record.a, "a", a, "an A")');
});

test("`breaking` compares wire types", async () => {
  const version = (type, wire) =>
    `${HEAD} ${define("a", "A", wire)} export interface G extends RpcGateway { f(a: ${type}): void }`;
  const changes = (before, after) => changesBetween("main.ts", before, after);
  expect(await changes(version("string", "string"), version("A", "string"))).toEqual([]);
  const found = await changes(version("A", "string"), version("A", "boolean"));
  expect(found.map(({ summary }) => summary).join()).toMatch(/error.*from string to boolean/);
});
