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

const PREFIX = "rpcgen.";
/** A connection keeps its peer's capabilities for as long as it lasts. */
const MAX_LENGTH = 1024;

export function writeCapabilities(capabilities: Capabilities): Metadata {
  const stated = Object.entries(capabilities).filter(([, value]) => value !== undefined);
  return Object.fromEntries(stated.map(([key, value]) => [PREFIX + key, `${value}`]));
}

export function readCapability(metadata: Metadata, name: string): string | undefined {
  const value = metadata[PREFIX + name];
  if (value === undefined || value.length <= MAX_LENGTH) return value;
  throw new RangeError(`${PREFIX}${name} is longer than ${MAX_LENGTH} characters`);
}

export function readCapabilities(metadata: Metadata): Capabilities {
  const count = (name: keyof Capabilities): number | undefined => {
    const value = Number(readCapability(metadata, name));
    return value >= 1 ? value : undefined;
  };
  return {
    features: count("features") ?? 0,
    id: readCapability(metadata, "id")?.slice(0, 64),
    maxMessageBytes: count("maxMessageBytes"),
    windowCalls: count("windowCalls"),
    windowBytes: count("windowBytes"),
    endpoint: readCapability(metadata, "endpoint"),
  };
}
