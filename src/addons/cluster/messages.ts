/** What passes between the primary process and a reader. */
import type { Listening } from "../../transports/tcp/ports.js";

/** Holds a `Port` as JSON, in a reader's environment. */
export const PORT_VARIABLE = "RPCGEN_READER";

export interface Port {
  readonly host: string;
  readonly port: number;
}

/** The user's own messages take the same channel, so ours have a key of their own. */
export type Message =
  | { readonly rpcgen: "listening"; readonly listening: Listening }
  | { readonly rpcgen: "close"; readonly graceMs: number };
