/** `rpcgen/web`: clients and a service that load no Node module. */
export { RpcError } from "../runtime/base/errors.js";
export { withOptions, type CallOptions } from "./call-options.js";
export { connect, type WebOptions } from "./web-client.js";
export { RpcService, type RpcServiceOptions } from "./web-service.js";
export type { Locals } from "../codec/method.js";
export type { Interceptor } from "./interceptors/interceptor.js";
