import type { Float } from "rpcgen";

export type TypedVector = Float32Array;
export type PlainVector = Float[];
