/** The part of the `zookeeper` package that is used, and its loading. */
import type { EventEmitter } from "node:events";
import { createRequire } from "node:module";

export const OK = 0;
export const CONNECTION_LOSS = -4;
export const OPERATION_TIMEOUT = -7;
export const INVALID_STATE = -9;
export const NO_NODE = -101;
export const NODE_EXISTS = -110;
export const SESSION_EXPIRED = -112;
export const CLOSING = -116;
export const SESSION_MOVED = -118;

export const DIALLING = [1, 2];
export const CONNECTED = 3;
export const PERSISTENT = 0;
export const EPHEMERAL = 1;
export const ANY_VERSION = -1;

export type Callback<Results extends unknown[] = unknown[]> = (
  code: number,
  text: string,
  ...results: Results
) => void;

export type Contents = [stat: { czxid: number }, data: Buffer | null];

/** With an id and a password, a client takes over that session. */
export interface SessionOptions {
  readonly timeout: number;
  readonly client_id?: string;
  readonly client_password?: string;
}

/** A method that returns a code other than `OK` never calls back. */
export interface Client extends EventEmitter {
  /** The session timeout that the server granted. */
  readonly timeout: number;
  readonly state: number;
  readonly client_id: string;
  readonly client_password: string;
  init(options: SessionOptions & { connect: string }): void;
  close(): void;
  a_create(path: string, data: string, mode: number, done: Callback): number;
  a_delete_(path: string, version: number, done: Callback): number;
  a_exists(path: string, watch: boolean, done: Callback): number;
  a_get(path: string, watch: boolean, done: Callback<Contents>): number;
  a_get_children(path: string, watch: boolean, done: Callback<[string[]]>): number;
  a_sync(path: string, done: Callback): number;
}

export function loadClient(): new () => Client {
  try {
    return createRequire(import.meta.url)("zookeeper") as new () => Client;
  } catch (cause) {
    const remedy = "npm install zookeeper, and let it run its build script";
    throw new Error(`connectZooKeeper cannot load the "zookeeper" package: ${remedy}`, {
      cause,
    });
  }
}
