import type { Int, RpcGateway } from "rpcgen";
import type { Everything } from "./shapes.js";

export class Refused extends Error {
  short = 0n;
}

export interface Seen {
  metadata: Record<string, string>;
  principal: string | undefined;
  hasDeadline: boolean;
}

/** A method of each kind. */
export interface Probe extends RpcGateway {
  echo(value: Everything): Promise<Everything>;
  join(separator?: string, ...parts: Int[]): Promise<string>;
  /** @throws {Refused} */
  fail(how: "declared" | "status" | "undeclared"): Promise<void>;
  inspect(): Promise<Seen>;
  /** Notes "started", and then "aborted" when its signal is. */
  hang(log: string): Promise<void>;
  note(log: string, line: string): void;
  notes(log: string): Promise<string[]>;
  /** @atMostOnce */
  once(log: string): Promise<string>;
  /** @idempotent */
  again(log: string): Promise<string>;
  plain(log: string): Promise<string>;
  download(count: Int, size: Int): AsyncIterable<Uint8Array>;
  /** @throws {Refused} */
  breakOff(): AsyncIterable<Int>;
  /** Notes "ended" when its caller leaves. */
  endless(log: string): AsyncIterable<Int>;
  /** Gives the SHA-256 of the chunks. */
  upload(chunks: AsyncIterable<Uint8Array>): Promise<string>;
  shout(lines: AsyncIterable<string>): AsyncIterable<string>;
}
