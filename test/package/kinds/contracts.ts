// A contracts package, with its own copy of rpcgen.
import { RpcError } from "rpcgen";

export { RpcError, withOptions } from "rpcgen";
export { AccountCodec, BankProtocol } from "./generated/bank.js";
export { GaugeProtocol } from "./generated/gauge.js";
export { Overdrawn } from "./idl/bank.js";

export class NoAccount extends RpcError {
  constructor(id: string) {
    super("NOT_FOUND", `no account ${id}`);
  }
}
