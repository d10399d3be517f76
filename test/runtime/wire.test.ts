import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { withOptions } from "rpcgen";
import { describe, expect, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { FrameParser } from "../../src/runtime/wire/frame-parser.js";
import { md5 as ownMd5 } from "../../src/codec/md5.js";
import { generateFrom } from "../support/generate.js";
import {
  call,
  frame,
  handshake,
  hex,
  long,
  md5,
  PING,
  RawPeer,
  readHandshake,
  string,
} from "../support/raw-peer.js";
import { rawServer } from "../support/raw-server.js";
import { gate, lab, service } from "../support/services.js";

const project = await generateFrom({
  "demo.avdl": `@namespace("demo") protocol Demo {
    error Oops { int code; }
    int add(int a, int b);
    string echo(string s);
    bytes blob(bytes b);
    int slow(int ms);
    void fail(int code) throws Oops;
    void crash();
    void note(string s) oneway;
  }`,
});
const { DemoProtocol, Oops } = await project.load("demo");

/** How Java and avsc render that protocol. */
const JAVA_TEXT = JSON.stringify({
  protocol: "Demo",
  namespace: "demo",
  types: [{ type: "error", name: "Oops", fields: [{ name: "code", type: "int" }] }],
  messages: {
    add: { request: ["a", "b"].map((name) => ({ name, type: "int" })), response: "int" },
    echo: { request: [{ name: "s", type: "string" }], response: "string" },
    blob: { request: [{ name: "b", type: "bytes" }], response: "bytes" },
    slow: { request: [{ name: "ms", type: "int" }], response: "int" },
    fail: { request: [{ name: "code", type: "int" }], response: "null", errors: ["Oops"] },
    crash: { request: [], response: "null" },
    note: { request: [{ name: "s", type: "string" }], response: "null", "one-way": true },
  },
});
const H = "96a877b267926fefb401768463f8ec8d";

async function demo() {
  const server = service();
  const notes: string[] = [];
  server.serve(DemoProtocol, {
    add: (a, b) => a + b,
    echo: (text) => text,
    fail: (code) => Promise.reject(new Oops({ code })),
    note: (text) => void notes.push(text),
  });
  const { port } = await server.listen();
  await RawPeer.open(port, JAVA_TEXT, { sendsText: true });
  return { notes, peer: await RawPeer.dial(port) };
}

const reply = (serial: number, body: string) => ({ serial, body: hex(body) });

describe("bytes captured from Java 1.8.2 and avsc", () => {
  test("the text here is the one that Java hashed", () => {
    expect(md5(JAVA_TEXT)).toEqual(hex(H));
  });

  test("as a server, to Java's client", async () => {
    const { peer, notes } = await demo();
    peer.send(hex(`00000001 00000002 00000028 ${H} 00 ${H} 0200 00 06616464 00000002 0204`));
    expect(readHandshake((await peer.next()).body).rest).toEqual(hex("00 0006"));
    peer.send(hex("00000002 00000002 00000006 00086563686f 00000003 046869"));
    expect(await peer.next()).toEqual(reply(2, "00 00046869"));
    peer.send(hex("00000005 00000002 00000006 00086e6f7465 00000002 0278"));
    peer.send(hex("00000003 00000002 00000006 00086661696c 00000001 0e"));
    expect(await peer.next()).toEqual(reply(3, "00 01020e"));
    expect(notes).toEqual(["x"]);
  });

  test("as a server, to a one-way call that carries the handshake", async () => {
    const { peer, notes } = await demo();
    peer.send(hex(`00000001 00000002 00000029 ${H} 00 ${H} 0200 00 086e6f7465 00000002 0278`));
    expect(readHandshake((await peer.next()).body).rest).toEqual(hex("00 00"));
    expect(notes).toEqual(["x"]);
  });

  test("as a server, to avsc's opening ping", async () => {
    const { peer } = await demo();
    peer.send(hex(`00000000 00000002 00000022 ${H} 00 ${H} 00 00000002 0000`));
    const { serial, body } = await peer.next();
    expect([serial, readHandshake(body).rest]).toEqual([0, hex("00 00")]);
  });

  const servers = {
    Java: {
      greeting: "00000001 00000004 00000000",
      sum: "00000003 00000000 00000001 00 00000002 0006",
      oops: "00000003 00000000 00000001 00 00000003 01020e",
      pong: "00000001 00000000",
    },
    avsc: {
      greeting: "00000002 00000004 00000000 00000002 0000",
      sum: "00000001 00000003 000006",
      oops: "00000001 00000004 0001020e",
      pong: "00000001 00000002 0000",
    },
  };

  test.each(Object.entries(servers))("as a client of %s's server", async (_name, captured) => {
    const { accepted, address } = await rawServer();
    const rpc = service();
    const stub = withOptions(rpc.connect(DemoProtocol, address), { timeoutMs: Infinity });
    const sum = stub.add(1, 2);
    const peer = await accepted;
    const answer = async (response: string) => {
      const { serial, body } = await peer.next();
      peer.send(hex(serial.toString(16).padStart(8, "0") + response));
      return body;
    };
    await answer(captured.greeting);
    expect(await answer(captured.sum)).toEqual(hex("00 06616464 0204"));
    expect(await sum).toBe(3);

    const oops = stub.fail(7).catch((error) => error);
    expect(await answer(captured.oops)).toEqual(hex("00 086661696c 0e"));
    expect(await oops).toStrictEqual(new Oops({ code: 7 }));

    stub.note("x");
    expect((await peer.next()).body).toEqual(hex("00 086e6f7465 0278"));

    const crashed = stub.crash().catch((error) => error);
    await answer("00000001 00000019 0001002a696e7465726e616c20736572766572206572726f72");
    expect(await crashed).toMatchObject({ code: "INTERNAL", message: "internal server error" });

    await Promise.all([rpc.ping(stub), answer(captured.pong)]);
  });
});

describe("the extensions, as docs/wire.md gives them", () => {
  const RPCGEN = { meta: { "rpcgen.features": "7", "rpcgen.id": "me" } };
  const ascii = (text: string) => string(text).toString("hex");

  test("a client's terms, header, cancel and pong", async () => {
    const { accepted, address } = await rawServer();
    const options = { credentials: { token: "t" }, fencingToken: 5n };
    const stub = service().connect(LabProtocol, `${address}/one`, options);
    const timed = withOptions(stub, { timeoutMs: 60_000, metadata: { a: "b" } });
    const first = timed.echo("");
    const peer = await accepted;
    expect(readHandshake((await peer.next()).body, "request")).toEqual({
      clientHash: md5(LabProtocol.text),
      clientProtocol: null,
      serverHash: md5(LabProtocol.text),
      meta: {
        token: "t",
        "rpcgen.features": "7",
        "rpcgen.id": expect.stringMatching(/^[0-9a-f]{32}$/),
        "rpcgen.maxMessageBytes": "67108864",
        "rpcgen.endpoint": "one",
        "rpcgen.fencingToken": "5",
      },
      rest: PING,
    });
    const terms = ["rpcgen.features", "7", "rpcgen.endpoint", "one"].map(ascii).join("");
    peer.send(frame(0, hex(`00 00 00 02 04 ${terms} 00 0000`)));
    await peer.next();
    peer.send(frame(1, hex("00 00 00")));
    await first;

    const controller = new AbortController();
    const second = withOptions(timed, { signal: controller.signal }).echo("hi");
    const header = "02 027e 08 00 c0a907";
    expect(await peer.next()).toEqual(reply(1, `02 0261 0262 ${header} 00 086563686f 046869`));
    controller.abort();
    await expect(second).rejects.toMatchObject({ code: "CANCELLED" });
    expect(await peer.next()).toEqual(reply(-4, "02"));
    peer.send(frame(-99, hex("ff")), frame(-1, hex("")));
    expect(await peer.next()).toEqual(reply(-2, ""));
  });

  test("a server's terms, acknowledgement, failure, pong and farewell", async () => {
    const { server, port } = await lab({ note() {} });
    const peer = await RawPeer.dial(port);
    expect(await peer.greet(handshake(LabProtocol.text, RPCGEN))).toEqual({
      match: "BOTH",
      serverProtocol: null,
      serverHash: null,
      meta: {
        "rpcgen.features": "7",
        "rpcgen.id": expect.stringMatching(/^[0-9a-f]{32}$/),
        "rpcgen.maxMessageBytes": "67108864",
        "rpcgen.windowCalls": "16384",
        "rpcgen.windowBytes": "67108864",
        "rpcgen.endpoint": "Lab",
      },
      rest: hex("00 00"),
    });
    peer.send(frame(1, call("note", string("x"))));
    expect(await peer.next()).toEqual(reply(1, "00 00"));

    peer.send(frame(1, call("nope")));
    const entries = ["rpcgen.code", "UNIMPLEMENTED", "rpcgen.outcome", "not-executed"];
    const text = ascii('UNIMPLEMENTED: Lab has no method "nope"');
    expect(await peer.next()).toEqual(
      reply(1, `04 ${entries.map(ascii).join("")} 00 01 00 ${text}`),
    );

    peer.send(frame(-99, hex("ff ff")), frame(-1, hex("")));
    expect(await peer.next()).toEqual(reply(-2, ""));
    void server.close();
    expect(await peer.next()).toEqual(reply(-3, "04"));
  });

  test("items, credit and the end of a stream", async () => {
    const { port } = await lab({ chat: (lines) => lines });
    const peer = await RawPeer.open(port, LabProtocol.text, RPCGEN);
    peer.send(frame(9, call("chat", hex("00"), { "~": hex("06 00") })));
    expect(await peer.next()).toEqual(reply(-7, "12 808040"));
    peer.send(frame(-5, hex("12 046869")), frame(-6, hex("12")));
    expect(await peer.next()).toEqual(reply(-5, "12 046869"));
    expect(await peer.next()).toEqual(reply(9, "00 00 00"));
  });

  test("a header may grow, and needs no handshake", async () => {
    const seen = gate<number>();
    const { port } = await lab({ note: (_text, { deadline }) => seen.open(deadline) });
    const peer = await RawPeer.open(port, LabProtocol.text);
    const header = Buffer.concat([long(0), long(600_000), hex("ffff")]);
    peer.send(frame(1, call("note", string(""), { "~": header })));
    expect((await seen.opened) - Date.now()).toBeGreaterThan(500_000);
  });

  test("an at-most-once ticket gets the first reply again, until it is forgotten", async () => {
    let runs = 0;
    const { port } = await lab({ write: () => `run ${++runs}` });
    const write = async (callId: number, ...before: Buffer[]) => {
      const peer = await RawPeer.dial(port);
      const { meta } = await peer.greet(handshake(LabProtocol.text, RPCGEN));
      const metadata = { "rpcgen.once": `${meta["rpcgen.id"]} ${callId}` };
      peer.send(...before);
      return (await peer.ask(call("write", string(""), metadata))).result;
    };
    const forget = frame(-8, hex("02"));
    const results = [await write(1), await write(1), await write(2), await write(1, forget)];
    expect(results).toEqual(["run 1", "run 1", "run 2", "run 3"].map(string));
  });
});

describe("framing", () => {
  test("frames are found wherever their buffers and the chunks are cut", () => {
    const frames = fc.array(
      fc.tuple(fc.integer(), fc.array(fc.uint8Array({ maxLength: 200 }), { minLength: 1 })),
    );
    const sizes = fc.array(fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 900 })), {
      minLength: 1,
    });
    const property = fc.property(frames, sizes, (sent, chunkSizes) => {
      const input = Buffer.concat(sent.map(([serial, parts]) => frame(serial, ...parts)));
      const parser = new FrameParser(4096);
      const found: unknown[] = [];
      const onFrame = (serial, bytes, start, end) =>
        found.push([serial, bytes.toString("hex", start, end)]);
      for (let at = 0, turn = 0; at < input.length; turn++) {
        parser.push(input.subarray(at, (at += chunkSizes[turn % chunkSizes.length])), { onFrame });
      }
      expect(found).toEqual(sent.map(([id, parts]) => [id, Buffer.concat(parts).toString("hex")]));
      expect(parser.heldBytes).toBe(0);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("a handshake and a call arrive a byte at a time, a buffer for each", async () => {
    const { port } = await lab({ echo: (text) => text });
    const peer = await RawPeer.dial(port);
    const message = Buffer.concat([handshake(LabProtocol.text), call("echo", string("é"))]);
    const parts = [hex(""), ...[...message].map((byte) => Buffer.of(byte)), hex("")];
    for (const byte of frame(7, ...parts)) {
      peer.send(Buffer.of(byte));
      await sleep(0);
    }
    expect(await peer.next()).toEqual(reply(7, "00000000 0000 04c3a9"));
  });

  test("a foreign caller's serials are echoed, even negative or repeated ones", async () => {
    const { port } = await lab({ echo: async (text) => text });
    const peer = await RawPeer.open(port, LabProtocol.text);
    const serials = [-1, -4, 2 ** 31 - 1, 5, 5];
    peer.send(...serials.map((serial) => frame(serial, call("echo", string("")))));
    for (const serial of serials) expect(await peer.next()).toEqual(reply(serial, "00 00 00"));
  });
});

test("MD5 agrees with Node's on each side of a block's end", () => {
  for (let length = 0; length < 200; length++) {
    const text = "é".repeat(length % 3) + "x".repeat(length);
    expect(Buffer.from(ownMd5(Buffer.from(text)))).toEqual(md5(text));
  }
});
