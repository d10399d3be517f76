/** Takes a package's name and a URL, makes each kind of call there, and prints what came of it. */
import process from "node:process";
import { LabProtocol, Rejected } from "./lab.js";

const [entry, url] = process.argv.slice(2);
const { RpcService, withOptions } = await (entry === "rpcgen"
  ? import("rpcgen")
  : import("rpcgen/web"));
const rpc = new RpcService({ timeoutMs: 10_000 });

function connectWith(token) {
  const takesHeaders = entry === "rpcgen" || url.startsWith("http");
  const options = takesHeaders ? { headers: { authorization: token } } : { credentials: { token } };
  return rpc.connect(LabProtocol, url, options);
}

const lab = connectWith("Bearer secret");
const seen = { items: [], lines: [] };

seen.asks = await Promise.all(["a", "b", "c"].map((text) => lab.echo(text)));
const large = Uint8Array.from({ length: 2 ** 20 }, (_, at) => at % 251);
const echoed = await lab.blob(large);
seen.isLargeEqual = large.every((byte, at) => byte === echoed[at]);
seen.declared = await lab.echo("").catch((error) => error instanceof Rejected && error.reason);
const stranger = connectWith("Bearer wrong");
seen.stranger = await stranger.echo("a").catch(({ code }) => code);

lab.note("told");
seen.tell = await lab.read("told");

for await (const [count] of lab.download(0)) {
  if (seen.items.push(count) === 3) break;
  lab.note("next");
}
seen.streamEnd = await lab.read("stream ended");

const controller = new AbortController();
const unanswered = withOptions(lab, { signal: controller.signal }).read("nothing");
await lab.read("reading nothing");
controller.abort();
await unanswered.catch(() => {});
seen.cancelled = await lab.read("cancelled");

for await (const line of lab.chat(["a", "b"])) seen.lines.push(line);

await rpc.close();
console.log(JSON.stringify(seen));
