/** A peer that writes the wire by hand, with avsc's codecs, and shares no code with the runtime. */
import { createHash } from "node:crypto";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import avsc from "avsc";

const type = (schema) => avsc.Type.forSchema(schema, { wrapUnions: false });
const record = (fields: object) =>
  type({ type: "record", fields: Object.entries(fields).map(([name, type]) => ({ name, type })) });
const hash = { type: "fixed", name: "MD5", size: 16 };
const map = { type: "map", values: "bytes" };
const [Metadata, Text, Long] = [map, "string", "long"].map(type);
const Request = record({
  clientHash: hash,
  clientProtocol: ["null", "string"],
  serverHash: "MD5",
  meta: ["null", map],
});
const Response = record({
  match: { type: "enum", name: "Match", symbols: ["BOTH", "CLIENT", "NONE"] },
  serverProtocol: ["null", "string"],
  serverHash: ["null", hash],
  meta: ["null", map],
});

export const hex = (text: string) => Buffer.from(text.replace(/\s/g, ""), "hex");
export const md5 = (text: string) => createHash("md5").update(text).digest();
export const string = (text: string) => Text.toBuffer(text);
export const long = (value: number) => Long.toBuffer(value);
export const bytes = (data: Uint8Array) => Buffer.concat([long(data.length), data]);

const mapValues = (entries: object, change) =>
  Object.fromEntries(Object.entries(entries).map(([key, value]) => [key, change(value)]));
const toBytes = (entries: object) => mapValues(entries, (value) => Buffer.from(value));

export function int32(value: number) {
  const word = Buffer.alloc(4);
  word.writeInt32BE(value);
  return word;
}

/** Each part is a buffer of the frame. */
export function frame(serial: number, ...parts: Uint8Array[]) {
  const buffers = parts.flatMap((part) => [int32(part.length), part]);
  return Buffer.concat([int32(serial), int32(parts.length), ...buffers]);
}

export function call(name: string, parameters: Uint8Array = hex(""), metadata = {}) {
  return Buffer.concat([Metadata.toBuffer(toBytes(metadata)), string(name), parameters]);
}

export const PING = call("");

interface HandshakeOptions {
  sendsText?: boolean;
  clientHash?: Buffer;
  serverHash?: Buffer;
  meta?: object;
}

export function handshake(text: string, options: HandshakeOptions = {}) {
  const { sendsText = false, clientHash = md5(text), serverHash = clientHash, meta } = options;
  const clientProtocol = sendsText ? text : null;
  return Request.toBuffer({
    clientHash,
    clientProtocol,
    serverHash,
    meta: meta ? toBytes(meta) : null,
  });
}

export function readHandshake(body: Buffer, side: "request" | "response" = "response") {
  const { value, offset } = (side === "request" ? Request : Response).decode(body);
  return {
    ...value,
    meta: value.meta && mapValues(value.meta, String),
    rest: body.subarray(offset),
  };
}

/** `result` follows the error flag. `failure` is the text of a system error. */
export function readReply(body: Buffer) {
  const { value, offset } = Metadata.decode(body);
  const [isError, result] = [body[offset] === 1, body.subarray(offset + 1)];
  const failure = isError && result[0] === 0 ? Text.fromBuffer(result.subarray(1)) : undefined;
  return { metadata: mapValues(value, String), isError, result, failure };
}

export interface Frame {
  serial: number;
  body: Buffer;
}

export class RawPeer {
  readonly socket: Socket;
  readonly closed: Promise<void>;
  /** Those that have come, and that `next` has not taken. */
  readonly frames: Frame[] = [];
  #input = Buffer.alloc(0);
  #wake = () => {};

  constructor(socket: Socket) {
    this.socket = socket.setNoDelay().on("error", () => {});
    this.closed = new Promise((resolve) => socket.on("close", () => resolve()));
    socket.on("close", () => this.#wake());
    socket.on("data", (chunk: Buffer) => {
      this.#input = Buffer.concat([this.#input, chunk]);
      while (this.#takeFrame());
      this.#wake();
    });
  }

  static async dial(port: number) {
    const peer = new RawPeer(connect(port, "127.0.0.1"));
    await once(peer.socket, "connect");
    return peer;
  }

  /** A connection whose handshake is over. */
  static async open(port: number, text: string, options: HandshakeOptions = {}) {
    const peer = await RawPeer.dial(port);
    const { rest } = await peer.greet(handshake(text, options));
    if (rest.length === 0) throw new Error("the server asks for the protocol's text");
    const { failure } = readReply(rest);
    if (failure !== undefined) throw new Error(failure);
    return peer;
  }

  send(...parts: Uint8Array[]) {
    this.socket.write(Buffer.concat(parts));
  }

  async next(): Promise<Frame> {
    while (this.frames.length === 0) {
      if (this.socket.closed) throw new Error("the connection was closed");
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    return this.frames.shift()!;
  }

  async greet(request: Buffer, first = PING) {
    this.send(frame(0, request, first));
    return readHandshake((await this.next()).body);
  }

  async ask(message: Buffer, serial = 1) {
    this.send(frame(serial, message));
    return readReply((await this.next()).body);
  }

  #takeFrame() {
    const input = this.#input;
    if (input.length < 8) return false;
    const parts: Buffer[] = [];
    let at = 8;
    for (let left = input.readInt32BE(4); left > 0; left--) {
      if (at + 4 > input.length) return false;
      parts.push(input.subarray(at + 4, (at += 4 + input.readInt32BE(at))));
    }
    if (at > input.length) return false;
    this.frames.push({ serial: input.readInt32BE(0), body: Buffer.concat(parts) });
    this.#input = input.subarray(at);
    return true;
  }
}
