/** All that an interface needs of "rpcgen". The compiler reads this, and the rest only if it must. */
export type { RpcGateway } from "../codec/stub.js";
export type { Float, Int, Long } from "./numbers.js";
