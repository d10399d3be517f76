import type { RpcGateway } from "rpcgen";

export interface Accounts extends RpcGateway {
  /** Sets a cookie, so call it over HTTP. */
  logIn(name: string): Promise<void>;
}
