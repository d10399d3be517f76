import { connect, isIP, Socket } from "node:net";
import type { LookupFunction, NetConnectOpts, OnReadOpts, SocketConstructorOpts } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { nextTick } from "../../runtime/base/platform.js";
import type { Timeouts } from "../../runtime/transport/watchdog.js";
import type { Address } from "../address.js";
import { checkSocketPath } from "./unix-socket.js";

/** Linux refuses a longer wait before its first probe. */
const MAX_TCP_KEEP_ALIVE_MS = 32_767_000;
const INBOX_BYTES = 256 * 1024;
/** Node reads a socket up to 32 times in a row, while other callers wait. */
const SERVER_READ_BYTES = 64 * 1024;

/** A plain socket's event in place of "data". Its bytes last only until the listener returns. */
export const LENT_DATA = "lentData";

interface SocketOptions {
  readonly noDelay: boolean;
  readonly keepAlive: boolean;
  readonly keepAliveInitialDelay: number;
}

/** Writes are batched already. TCP's own keepalive is for foreign peers, which take no ping. */
export function socketOptions({ keepAliveMs }: Timeouts): SocketOptions {
  const keepAliveInitialDelay = Math.min(Math.max(keepAliveMs, 1000), MAX_TCP_KEEP_ALIVE_MS);
  return { noDelay: true, keepAlive: true, keepAliveInitialDelay };
}

/** The socket does not keep the process alive: a call that is waiting does, by its timer. */
export function dialSocket(
  { scheme, host, port }: Address,
  settings: Timeouts,
  extra: ConnectionOptions | undefined,
): Socket {
  const options = socketOptions(settings);
  if (scheme === "avro+unix") return unref(connectPlain({ path: checkSocketPath(host) }));
  if (scheme === "avro") return unref(connectPlain({ ...extra, host, port, ...options }));
  const name = isIP(host) ? {} : { servername: host };
  const socket = process.getBuiltinModule("node:tls").connect({ ...name, ...extra, host, port });
  return unref(socket.setNoDelay().setKeepAlive(true, options.keepAliveInitialDelay));
}

/** Node makes a new handle for each address that it tries, and forgets `unref` with the old one. */
export function unref(socket: Socket): Socket {
  return socket.unref().once("connect", () => socket.unref());
}

/** Every read is copied out at once, so all sockets share this. */
let inbox: ArrayBuffer | undefined;

/** By itself, Node takes 64 KiB of new memory for each read, however short. */
function lendingReads(
  readBytes: number,
  open: (options: { onread: OnReadOpts }) => Socket,
): Socket {
  const memory = (inbox ??= new ArrayBuffer(INBOX_BYTES));
  const callback = (size: number): boolean => {
    socket.emit(LENT_DATA, new Uint8Array(memory, 0, size));
    return true;
  };
  const socket = open({ onread: { buffer: new Uint8Array(memory, 0, readBytes), callback } });
  return socket;
}

function connectPlain(options: NetConnectOpts): Socket {
  return lendingReads(INBOX_BYTES, (reading) => connect({ ...options, ...reading }));
}

/**
 * The same for a socket that was accepted paused, which makes a lone call 8% faster. A server takes
 * no `onread`, so a new socket takes over the handle. That is not documented, and is left out where it is not found.
 */
export function withLentReads(accepted: Socket & { _handle?: unknown }): Socket {
  const handle = accepted._handle as { useUserBuffer?: unknown } | undefined;
  if (typeof handle?.useUserBuffer !== "function") return accepted.resume();
  accepted._handle = null;
  accepted.destroy();
  return lendingReads(
    SERVER_READ_BYTES,
    (reading) => new Socket({ handle, ...reading } as SocketConstructorOpts),
  );
}

/** Options by which a socket for a name goes to the first of these addresses that answers. */
export function pinnedTo(ips: readonly string[]): {
  lookup: LookupFunction;
  autoSelectFamily: true;
} {
  const records = ips.map((address) => ({ address, family: isIP(address) }));
  // With `family` or `localAddress`, Node asks for one address only.
  const lookup: LookupFunction = (_name, { all }, done) => {
    if (all) nextTick(() => done(null, records));
    else nextTick(() => done(null, ips[0]!, records[0]!.family));
  };
  return { lookup, autoSelectFamily: true };
}

/** The IP version to which these options confine a socket, or 0. */
export function familyOf(options: object = {}): number {
  const { family, localAddress } = options as { family?: number | string; localAddress?: string };
  return Number(/[46]$/.exec(String(family))?.[0] ?? isIP(localAddress ?? ""));
}
