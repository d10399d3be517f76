/** What two rpcgen peers tell each other in the handshake's metadata. Foreign peers say nothing. */
import type { Metadata } from "../../codec/metadata.js";

/** A bit of `features`: control frames, windows, and a reply to every tell. Not over HTTP. */
export const CONTROL = 1;
/** A bit of `features`: the server sends calls only to the endpoint that the client means. */
export const ROUTING = 4;
/** A bit of a client's `features`: it cannot dial again, so it is not to be closed for being idle. */
export const LASTING = 8;

export interface Capabilities {
  readonly features: number;
  /** Random, and the same on all the connections of that side. */
  readonly id?: string | undefined;
  readonly maxMessageBytes?: number | undefined;
  /** From the server only. */
  readonly windowCalls?: number | undefined;
  readonly windowBytes?: number | undefined;
  /** The one that the client wants; from the server, the one that it got, unless it is refused. */
  readonly endpoint?: string | undefined;
}

/** A connection keeps its peer's capabilities for as long as it lasts. */
const MAX_LENGTH = 1024;

const KEYS = {
  features: "rpcgen.features",
  id: "rpcgen.id",
  maxMessageBytes: "rpcgen.maxMessageBytes",
  windowCalls: "rpcgen.windowCalls",
  windowBytes: "rpcgen.windowBytes",
  endpoint: "rpcgen.endpoint",
};

export function writeCapabilities(capabilities: Capabilities): Metadata {
  const metadata: Record<string, string> = {};
  for (const name of Object.keys(capabilities) as (keyof Capabilities)[]) {
    const value = capabilities[name];
    if (value !== undefined) metadata[KEYS[name] ?? `rpcgen.${name}`] = `${value}`;
  }
  return metadata;
}

export function readCapability(metadata: Metadata, key: string): string | undefined {
  const value = metadata[key];
  if (value === undefined || value.length <= MAX_LENGTH) return value;
  throw new RangeError(`${key} is longer than ${MAX_LENGTH} characters`);
}

export function readCapabilities(metadata: Metadata): Capabilities {
  const count = (key: string): number | undefined => {
    const value = Number(readCapability(metadata, key));
    return value >= 1 ? value : undefined;
  };
  return {
    features: count(KEYS.features) ?? 0,
    id: readCapability(metadata, KEYS.id)?.slice(0, 64),
    maxMessageBytes: count(KEYS.maxMessageBytes),
    windowCalls: count(KEYS.windowCalls),
    windowBytes: count(KEYS.windowBytes),
    endpoint: readCapability(metadata, KEYS.endpoint),
  };
}
