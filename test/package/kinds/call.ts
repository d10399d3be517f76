import { RpcError, RpcService, withOptions } from "rpcgen";
import { BankProtocol } from "./generated/bank.js";
import { Overdrawn } from "./idl/bank.js";

export async function call(): Promise<string> {
  const rpc = new RpcService();
  rpc.serve(BankProtocol, {
    withdraw(id, cents) {
      if (id === "") throw new RpcError("NOT_FOUND", "no account");
      if (cents > 100n) throw new Overdrawn(cents - 100n);
      return { id, cents: 100n - cents };
    },
    audit() {},
    history: () => [],
  });
  const { address } = await rpc.listen();
  const client = new RpcService();
  const bank = withOptions(client.connect(BankProtocol, address), { timeoutMs: 30_000 });
  const seen = [
    (await bank.withdraw("a", 30n)).cents,
    await bank.withdraw("a", 105n).catch((error) => error instanceof Overdrawn && error.short),
    await bank.withdraw("", 1n).catch((error) => error instanceof RpcError && error.code),
  ];
  await client.close();
  await rpc.close();
  return seen.join(" ");
}
