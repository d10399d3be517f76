/** Conversations that start out sound, and are then damaged at one level or several. */
import { BankProtocol } from "../../generated/bank.js";
import { LabProtocol } from "../../generated/testing/lab.js";
import {
  call,
  frame,
  handshake,
  hex,
  int32,
  long,
  md5,
  PING,
  string,
} from "../support/raw-peer.js";
import type { Random } from "../support/random-values.js";

const EDGES = [
  "00",
  "01",
  "7f",
  "ff",
  "feffffff0f",
  "ffffffffffffffffff01",
  "80808080",
  "7fffffff",
];
const NUMBERS = [0, 1, -1, 2, 16_384, 16_385, 2 ** 31 - 1, -(2 ** 31), 2 ** 40];
const NAMES = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"];
const WORDS = [...NAMES, "Rejected", "Account", "T0", "T1", "text", "echo", "__proto__", ""];
const KEYS = ["type", "name", "fields", "default", "aliases", "one-way", "stream", "errors"];
const TERMS = ["features", "id", "maxMessageBytes", "windowCalls", "endpoint", "fencingToken"];

const sometimes = (random: Random, odds: number) => random.below(odds) === 0;

function damage(random: Random, input: Buffer, odds: number): Buffer {
  if (!sometimes(random, odds)) return input;
  const at = random.below(input.length + 1);
  const patch = random.pick([
    hex(""),
    hex(random.pick(EDGES)),
    Buffer.from(random.list(8, () => random.below(256))),
    input.subarray(random.below(at + 1), at),
  ]);
  const rest = input.subarray(at + random.pick([0, 1, patch.length, input.length]));
  return damage(random, Buffer.concat([input.subarray(0, at), patch, rest]), 3);
}

function schema(random: Random, depth = 0): unknown {
  if (depth > 4 || sometimes(random, 3)) return random.pick(sometimes(random, 6) ? WORDS : NAMES);
  const [name, inner] = [
    random.pick(["T0", "T1", "T2", "Account"]),
    () => schema(random, depth + 1),
  ];
  const logicalType = random.pick(["decimal", "timestamp-micros", "date", "uuid"]);
  return random.pick<() => unknown>([
    () => random.list(3, inner),
    () => ({ type: "array", items: inner(), stream: sometimes(random, 2) }),
    () => ({ type: "map", values: inner() }),
    () => ({ type: "fixed", name, size: random.pick(NUMBERS) }),
    () => ({ type: "enum", name, symbols: random.list(3, () => random.pick(WORDS)) }),
    () => ({
      type: "record",
      name,
      fields: random.list(3, (n) => ({ name: `f${n}`, type: inner() })),
    }),
    () => ({ type: random.pick(NAMES), logicalType, precision: random.pick(NUMBERS), scale: 1 }),
  ])();
}

/** Changes a few places in a protocol's JSON, most often so that it is still a protocol. */
function mutate(random: Random, json, key = ""): unknown {
  if (/^(type|response|items)$/.test(key) && sometimes(random, 15)) return schema(random);
  if (sometimes(random, 400)) return random.pick([null, true, [], {}, ...NUMBERS, ...WORDS]);
  if (typeof json !== "object" || json === null) return json;
  if (Array.isArray(json)) {
    const items = json.map((item) => mutate(random, item));
    const isGrown = /^(request|fields)$/.test(key) && sometimes(random, 10);
    return isGrown ? [{ name: "extra", type: schema(random) }, ...items] : items;
  }
  const entries = Object.entries(json).map(([name, value]) => [name, mutate(random, value, name)]);
  if (sometimes(random, 40)) entries.push([random.pick(KEYS), random.pick([true, [], "T0"])]);
  return Object.fromEntries(entries);
}

function protocolText(random: Random, own: string) {
  const text = JSON.stringify(mutate(random, JSON.parse(own)));
  return damage(random, Buffer.from(text), 20).toString();
}

function terms(random: Random) {
  const stated = { "rpcgen.features": "7", "rpcgen.id": "fuzzer", "rpcgen.windowBytes": "1000" };
  const odd = { [`rpcgen.${random.pick(TERMS)}`]: `${random.pick([...NUMBERS, 0.5, "Lab", ""])}` };
  return { ...stated, ...(sometimes(random, 5) && odd) };
}

function value(random: Random) {
  const text = () => string(random.text());
  const parts = random.pick([
    () => [text()],
    () => [text(), long(random.pick(NUMBERS))],
    () => [long(random.below(5))],
    () => [long(2), text(), text(), long(0)],
  ])();
  return damage(random, Buffer.concat(parts), 4);
}

function control(random: Random) {
  const body = Buffer.concat([long(1 + random.below(3)), value(random)]);
  return frame(-1 - random.below(9), damage(random, body, 10));
}

function cutUp(random: Random, serial: number, body: Buffer) {
  const at = random.below(body.length + 1);
  return frame(
    serial,
    ...(sometimes(random, 2) ? [body] : [body.subarray(0, at), body.subarray(at)]),
  );
}

/** A client's handshake, and a maker of its calls. */
function caller(random: Random) {
  const protocol = random.pick([LabProtocol, LabProtocol, BankProtocol]);
  const [sendsText, isRpcgen] = [sometimes(random, 2), sometimes(random, 2)];
  const opening = handshake(sendsText ? protocolText(random, protocol.text) : protocol.text, {
    sendsText,
    ...(isRpcgen && { meta: terms(random) }),
    ...(sometimes(random, 10) && { clientHash: md5(protocol.text) }),
  });
  const request = () => {
    const header = Buffer.concat([long(random.below(4)), long(random.pick([0, 0, 1, 1000]))]);
    const metadata = random.pick([{}, { "~": header }, { "rpcgen.once": random.text() }]);
    return damage(random, call(random.pick(protocol.methods).name, value(random), metadata), 25);
  };
  return { opening: damage(random, opening, 15), request, isRpcgen };
}

/** All that a client sends on one connection. */
export function clientInput(random: Random) {
  const { opening, request, isRpcgen } = caller(random);
  const first = Buffer.concat([opening, random.pick([PING, request()])]);
  const rest = random.list(12, (index) =>
    isRpcgen && sometimes(random, 3) ? control(random) : cutUp(random, index + 1, request()),
  );
  return damage(random, Buffer.concat([cutUp(random, 0, first), ...rest]), 5);
}

/** The body of a POST. */
export function requestBody(random: Random) {
  const { opening, request } = caller(random);
  const buffers = [opening, request()].flatMap((part) => [int32(part.length), part]);
  return damage(random, Buffer.concat([...buffers, int32(0)]), 5);
}

function greeting(random: Random) {
  const text = protocolText(random, LabProtocol.text);
  const entries = Object.entries({ "rpcgen.endpoint": "Lab", ...terms(random) });
  return Buffer.concat([
    ...random.pick([[hex("00 00 00")], [hex("02 02"), string(text), hex("02"), md5(text)]]),
    ...random.pick([[], [hex("02"), long(entries.length), ...entries.flat().map(string)]]),
    hex("00"),
  ]);
}

/** A server's answer to the handshake, and then all else that it sends. */
export function serverInput(random: Random) {
  const first = Buffer.concat([greeting(random), hex("0000")]);
  const reply = (serial: number) => {
    const envelope = hex(random.pick(["0000", "0000", "000100", "000102"]));
    return cutUp(random, serial, damage(random, Buffer.concat([envelope, value(random)]), 10));
  };
  const rest = random.list(10, () =>
    sometimes(random, 3) ? control(random) : reply(random.below(6)),
  );
  return [frame(0, damage(random, first, 10)), damage(random, Buffer.concat(rest), 5)];
}

/** A streamed HTTP response: a head, items, and the reply that ends it. */
export function streamedResponse(random: Random) {
  const handshake = greeting(random);
  const item = () =>
    frame(-5, long(0), sometimes(random, 5) ? value(random) : string(random.text()));
  const more = () => (sometimes(random, 8) ? control(random) : item());
  const ending = random.pick([hex("0000 00"), Buffer.concat([hex("000100"), value(random)])]);
  const frames = [
    cutUp(random, -9, damage(random, handshake, 10)),
    ...random.list(8, more),
    cutUp(random, 0, damage(random, Buffer.concat([handshake, ending]), 10)),
    ...(sometimes(random, 5) ? [more()] : []),
  ];
  return damage(random, Buffer.concat(frames.filter(() => !sometimes(random, 20))), 5);
}
