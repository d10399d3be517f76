/** A program that never calls `process.exit`. With an address it sends one tell there, or to the IP addresses that follow. */
import { RpcService, withOptions } from "rpcgen";
import { LabProtocol } from "../../generated/testing/lab.js";

const client = new RpcService({ timeoutMs: 600_000, retryForMs: 600_000 });

async function closeAmidCalls() {
  const [server, gone] = [new RpcService(), new RpcService()];
  const never = () => new Promise<never>(() => {});
  server.serve(LabProtocol, { echo: never, download: never });
  const stub = client.connect(LabProtocol, (await server.listen()).address);
  const stranded = client.connect(LabProtocol, (await gone.listen()).address);
  await gone.close();
  const calls = Promise.allSettled([
    stub.echo(""),
    withOptions(stub, { timeoutMs: 600_000 }).download(1)[Symbol.asyncIterator]().next(),
    stranded.echo(""),
  ]);
  await client.ping(stub);
  await client.close({ graceMs: 10 });
  await server.close();
  console.log(...(await calls).map((result) => result.reason.code), "closed");
}

const lookup = () => process.argv.slice(3);
if (process.argv[2]) client.connect(LabProtocol, process.argv[2], { lookup }).note("");
else await closeAmidCalls();
