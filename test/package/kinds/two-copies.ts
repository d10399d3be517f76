import { RpcError, RpcService, withOptions } from "rpcgen";
import * as contracts from "./contracts/index.js";
import { GaugeProtocol as OldGaugeProtocol } from "./generated/gauge.js";

const { AccountCodec, BankProtocol, GaugeProtocol, NoAccount, Overdrawn } = contracts;

const server = new RpcService({ onError() {} });
server.serve(BankProtocol, {
  withdraw(id, cents, { metadata }) {
    if (id === "deliberate") throw new contracts.RpcError("PERMISSION_DENIED", "not yours");
    if (id === "subclass") throw new NoAccount(id);
    if (id === "declared") throw new Overdrawn(cents);
    return { id: metadata["from"] ?? id, cents };
  },
  audit() {},
  history: (id) => [{ id, cents: 1n }],
});
server.serve(GaugeProtocol, { read: (scale) => `${typeof scale} ${scale}` });
const { address } = await server.listen();

const rpc = new RpcService();
const bank = rpc.connect(BankProtocol, address);
async function thrown(act: () => unknown): Promise<RpcError> {
  try {
    await act();
  } catch (error) {
    return error as RpcError;
  }
  throw new Error("nothing was thrown");
}
const failure = async (id: string) => {
  const error = await thrown(() => bank.withdraw(id, 1n));
  return [
    error.code,
    error.message,
    error instanceof RpcError,
    error instanceof contracts.RpcError,
  ];
};
const from = async (view: typeof withOptions) =>
  (await view(bank, { metadata: { from: "view" } }).withdraw("a", 1n)).id;

const items = [];
for await (const { id } of bank.history("a", 1)) items.push(id);

const small = new RpcService({ maxMessageBytes: 4096 });
const large = "x".repeat(5000);
const refused = await thrown(() => small.connect(BankProtocol, address).withdraw(large, 1n));
const limit = await thrown(() =>
  AccountCodec.withLimits({ maxMessageBytes: 1 }).encode({ id: large, cents: 1n }),
);

const seen = {
  isOneCopy: RpcError === contracts.RpcError,
  views: [await from(withOptions), await from(contracts.withOptions)],
  items,
  deliberate: await failure("deliberate"),
  subclass: await failure("subclass"),
  subclassTest: [new NoAccount("a"), new RpcError("NOT_FOUND", "")].map((error) => [
    error instanceof RpcError,
    error instanceof NoAccount,
  ]),
  declared: (await thrown(() => bank.withdraw("declared", 1n))) instanceof Overdrawn,
  limit: [refused.code, limit.name, limit instanceof Object(refused.cause).constructor],
  oldCaller: await rpc.connect(OldGaugeProtocol, `${address}/Gauge`).read(),
};
console.log(JSON.stringify(seen));
await Promise.all([small.close(), rpc.close(), server.close()]);
