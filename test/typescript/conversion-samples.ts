export const VALUES = `
  export class Amount {
    readonly text: string;
    constructor(text: string) { this.text = text; }
    get [Symbol.toStringTag]() { return "Amount"; }
  }
  export class Tip extends Amount { thank() {} }
  export class Id { n: number; constructor(n: number) { this.n = n; } show() {} }
  export class Money {
    amount: Amount;
    currency: string;
    constructor(amount: Amount, currency: string) { this.amount = amount; this.currency = currency; }
    show() {}
  }
  export class Tree { children: Tree[]; constructor(all: Tree[]) { this.children = all; } walk() {} }
  export class Box<T extends boolean = boolean> { on: T; constructor(on: T) { this.on = on; } open() {} }
  export class Micros { n: bigint; constructor(n: bigint) { this.n = n; } show() {} }
  export class Span { bytes: Uint8Array; constructor(b: Uint8Array) { this.bytes = b; } show() {} }
  export class Point { x: number; constructor(x: number) { this.x = x; } }
  export class Nested { inner: unknown; constructor(inner: unknown) { this.inner = inner; } show() {} }
  export const hooks: { codec?: { encode(value: unknown): Uint8Array; decode(bytes: Uint8Array): unknown } } = {};`;

const instanceOf = (name) => `is: (value: unknown): value is ${name} => value instanceof ${name}`;

export const CONVERSIONS = `
  import { defineConversion } from "rpcgen/codec";
  import { Amount, Box, hooks, Id, Micros, Money, Nested, Point, Span, Tip, Tree } from "./values.js";

  function unless(word: string, text: string): string {
    if (text === word) throw new Error("secret");
    return text;
  }
  export const amount = defineConversion({
    logicalType: "decimal",
    ${instanceOf("Amount")},
    toWire: (value: Amount): string => unless("unsendable", value.text),
    fromWire: (text: string): Amount => new Amount(unless("bad", text)),
  });
  export const tip = defineConversion({
    ${instanceOf("Tip")}, toWire: (tip) => tip.text, fromWire: (text: string) => new Tip(text) });
  export default defineConversion<Id, string>({
    is: (value): value is Id => (value as object).constructor === Id,
    toWire: (id) => String(id.n),
    fromWire: (text) => new Id(Number(text)),
  });
  export const money = defineConversion({
    ${instanceOf("Money")},
    toWire: ({ amount, currency }: Money) => ({ amount, currency }),
    fromWire: (wire: { amount: Amount; currency: string }) => new Money(wire.amount, wire.currency),
  });
  export const tree = defineConversion({
    ${instanceOf("Tree")}, toWire: (tree) => tree.children, fromWire: (all: Tree[]) => new Tree(all) });
  export const box = defineConversion({
    ${instanceOf("Box")}, toWire: (box) => box.on, fromWire: (on: boolean) => new Box(on) });
  export const micros = defineConversion<Micros, bigint>({
    logicalType: "timestamp-micros",
    ${instanceOf("Micros")}, toWire: (at) => at.n, fromWire: (n) => new Micros(n) });
  export const span = defineConversion({
    logicalType: "duration",
    ${instanceOf("Span")}, toWire: (span) => span.bytes, fromWire: (b: Uint8Array) => new Span(b) });
  export const point = defineConversion({
    ${instanceOf("Point")}, toWire: ({ x }) => ({ x }), fromWire: ({ x }: { x: number }) => new Point(x) });
  export const nested = defineConversion({
    ${instanceOf("Nested")},
    toWire: (value) => hooks.codec!.encode(value.inner),
    fromWire: (bytes: Uint8Array) => new Nested(hooks.codec!.decode(bytes)),
  });

  const FOREVER = 2n ** 63n - 1n;
  export type Expiry = Date | "forever";
  export const expiry = defineConversion({
    logicalType: "timestamp-millis",
    is: (value: unknown): value is Expiry => value instanceof Date || value === "forever",
    toWire: (value: Expiry): bigint => (value === "forever" ? FOREVER : BigInt(+value)),
    fromWire: (n: bigint): Expiry => (n === FOREVER ? "forever" : new Date(Number(n))),
  });`;

export const SHOP = `
  import type { RpcGateway } from "rpcgen";
  import type { Amount, Box, Id, Micros, Money, Nested, Point, Span, Tip, Tree } from "./values.js";

  export interface Line { price: Amount; tax?: Amount }
  export interface Order { lines: Line[] }
  export interface Priced { name: string; /** @default "9" */ price: Amount }
  interface Page<T> { items: T[] }
  export interface Kinds {
    money: Money; at: Micros; span: Span; tree: Tree; page: Page<Amount>; box: Box<true>; point: Point;
    frozen: Readonly<Amount>; branded: Amount & { __brand: "net" }; pair: [Amount, Id];
    set: Set<Amount>; byMoney: Map<Money, Amount>; byName: Record<string, Amount>;
  }
  export type ById = Map<Id, Amount>;
  export type Deep = Record<string, [Set<Amount>]>;
  export type Mixed = { note: string } | string | Amount | Tip | Id | Money | null;
  export type Holder = { of: { deep: number } } | { of: Amount } | { of: string } | { of: Id };
  export type Lists = Amount[] | string[];
  export interface Outer { nested: Nested; after: string }
  export class Short extends Error { by!: Amount }
  export interface Shop extends RpcGateway {
    add(line: Line): Promise<Amount>;
    /** @throws {Short} */
    refuse(): Promise<void>;
    echo(items: AsyncIterable<Amount>): AsyncIterable<Amount>;
  }`;

export const EVENTS = `
  protocol Events {
    @logicalType("decimal") @precision(9) @scale(2) fixed Price(8);
    record Note { string note; }
    record Event {
      @logicalType("timestamp-micros") long at;
      @logicalType("timestamp-micros") long since = 7;
      timestamp_ms until = 9223372036854775807;
      decimal(9, 2) total;
      Price price;
      union { null, Note, string, decimal(9, 2), @logicalType("timestamp-micros") long } any;
    }
    error Late { @logicalType("timestamp-micros") long by = 1; }
    Price quote(@logicalType("timestamp-micros") long micros) throws Late;
  }`;
