/** Runs two replicas of the orders service, the gateway and the page. */
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { createServer } from "vite";

const port = Number(process.env.PORT ?? 5173);
const [gatewayPort, ...ordersPorts] = [port + 1, port + 2, port + 3];

/** Resolves once the program has printed its address. */
async function run(file: string, ...args: unknown[]): Promise<ChildProcess> {
  const command = ["--import=tsx", file, ...args.map(String)];
  const child = spawn(process.execPath, command, { stdio: ["ignore", "pipe", "inherit"] });
  const stop = () => child.kill();
  process.on("exit", stop);
  child.on("exit", (code) => (code ? process.exit(code) : process.off("exit", stop)));
  child.stdout.pipe(process.stdout);
  await once(child.stdout, "data");
  return child;
}

process.once("SIGTERM", () => process.exit());
const replicas = await Promise.all(ordersPorts.map((own) => run("orders/main.ts", own)));
await run("gateway/main.ts", gatewayPort, ...ordersPorts.map((own) => `avro://127.0.0.1:${own}`));

const proxy = { "/rpc": { target: `http://127.0.0.1:${gatewayPort}`, ws: true } };
const server = { host: "127.0.0.1", port, strictPort: true, proxy };
await (await createServer({ root: "page", server })).listen();
console.log(`page: http://127.0.0.1:${port}\nPress Enter to restart the replicas, one at a time.`);

createInterface(process.stdin).on("line", async () => {
  for (const [at, replica] of replicas.entries()) {
    if (replica.killed) return; // an earlier restart is under way
    replica.kill();
    await once(replica, "exit");
    replicas[at] = await run("orders/main.ts", ordersPorts[at]);
  }
  console.log("Both replicas have restarted.");
});
