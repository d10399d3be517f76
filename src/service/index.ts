/// <reference types="node" preserve="true" />
export { DecodeError, EncodeError } from "../codec/errors.js";
export { LimitError } from "../codec/limits.js";
export type { CallContext, Locals } from "../codec/method.js";
export type { RpcGateway } from "../codec/stub.js";
export type { Resolver } from "../transports/address.js";
export type { CallOptions } from "./call-options.js";
export { withOptions } from "./call-options.js";
export type { ConnectOptions } from "./connect-options.js";
export { FencedRpcEndpoint, RpcEndpoint } from "./endpoints/rpc-endpoint.js";
export type {
  EndedCall,
  IncomingCall,
  Interceptor,
  OutgoingCall,
} from "./interceptors/interceptor.js";
export type { Float, Int, Long } from "./numbers.js";
export { RpcError, type Code } from "../runtime/base/errors.js";
export { RpcService, type RpcServiceOptions } from "./rpc-service.js";
export type { Stats } from "./stats.js";
