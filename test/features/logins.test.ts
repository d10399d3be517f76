/** What callers can cost before `authenticate` has answered. */
import { expect, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { never } from "../support/observe.js";
import { frame, handshake, PING, RawPeer } from "../support/raw-peer.js";
import { gate, lab, service } from "../support/services.js";

const KiB = 1024;
const echo = (text) => text;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test("credentials may have 64 KiB, and more is refused on both sides", async () => {
  const authenticate = vi.fn(({ credentials }) => `${credentials.token.length}`);
  const handlers = { echo: (_, { peer }) => peer.principal };
  const { port, address } = await lab(handlers, { server: { authenticate } });
  const connect = (token) => service().connect(LabProtocol, address, { credentials: { token } });
  expect(await connect("x".repeat(65_000)).echo("")).toBe("65000");
  expect(() => connect("é".repeat(40_000))).toThrow("credentials: more than 65536 bytes");
  const meta = { token: Buffer.alloc(2 ** 20, 0xff) };
  await expect(RawPeer.open(port, LabProtocol.text, { meta })).rejects.toThrow(
    "RESOURCE_EXHAUSTED: credentials are limited to 65536 bytes",
  );
  expect(authenticate).toHaveBeenCalledOnce();
});

test("callers who wait for the hook share a budget, of which a small login gets its part", async () => {
  const slow = gate();
  const authenticate = vi.fn(({ credentials }) => credentials.user ?? slow.opened);
  const { port, address, server } = await lab(
    { echo },
    { server: { authenticate, handshakeTimeoutMs: 60_000 } },
  );
  const meta = { token: "x".repeat(60 * KiB) };
  const login = frame(0, handshake(LabProtocol.text, { meta }), PING);
  // The hook holds their credentials also once they have gone.
  for (const peer of await Promise.all(times(300, () => RawPeer.dial(port))))
    peer.socket.end(login);
  await expect
    .poll(() => authenticate.mock.calls.length + server.stats().refusedConnections)
    .toBe(300);
  expect(authenticate.mock.calls.length).toBeLessThan(270);
  await expect(RawPeer.open(port, LabProtocol.text, { meta })).rejects.toThrow("too many callers");
  const stub = service().connect(LabProtocol, address, { credentials: { user: "light" } });
  expect(await stub.echo("a")).toBe("a");
  slow.open("late");
  await RawPeer.open(port, LabProtocol.text, { meta });
});

test("strangers are closed before a known caller that holds more", async () => {
  const authenticate = ({ credentials }) => credentials.user;
  const made = await lab({}, { server: { authenticate, maxBufferedBytes: 1024 * KiB } });
  const known = await RawPeer.open(made.port, LabProtocol.text, { meta: { user: "known" } });
  const long = frame(1, PING, Buffer.alloc(800 * KiB));
  known.send(long.subarray(0, 600 * KiB));
  await expect.poll(() => made.server.stats().bufferedBytes).toBe(600 * KiB);
  const strangers = await Promise.all(times(2, () => RawPeer.dial(made.port)));
  for (const stranger of strangers) stranger.send(long.subarray(0, 300 * KiB));
  await Promise.race(strangers.map(({ closed }) => closed));
  known.send(long.subarray(600 * KiB));
  expect((await known.next()).serial).toBe(1);
});

test("a stranger cannot have any number of frames kept", async () => {
  const { port, server } = await lab({}, { server: { authenticate: never } });
  const peer = await RawPeer.dial(port);
  peer.send(frame(0, handshake(LabProtocol.text), PING), ...times(100, () => frame(1, PING)));
  await peer.closed;
  await expect.poll(() => server.errors.join()).toContain("before the caller was authenticated");
});
