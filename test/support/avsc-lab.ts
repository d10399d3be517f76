/** The lab's protocol as a plain Avro peer speaks it: avsc, which knows none of our extensions. */
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { promisify } from "node:util";
import avsc from "avsc";
import { onTestFinished } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { listenRaw } from "./relay.js";
import { service } from "./services.js";

const file = new URL("../../generated/testing/Lab.avpr", import.meta.url);
const avscLab = () => avsc.Service.forProtocol(JSON.parse(readFileSync(file, "utf8")));

/** An avsc server, whose handlers may be async, and our stub for it. */
export async function foreignLab(handlers, options = {}) {
  const server = avscLab().createServer({ silent: true });
  for (const [name, handler] of Object.entries(handlers)) {
    server.onMessage(name, (request, reply) => {
      const result = Promise.resolve(handler(...Object.values(request)));
      if (reply) result.then((value) => reply(null, value), reply);
    });
  }
  const network = await listenRaw((socket) => server.createChannel(socket).on("error", () => {}));
  const client = service(options);
  return { network, client, stub: client.connect(LabProtocol, network.address) };
}

/** Returns a function that calls a method of the server on that port, through avsc. */
export function foreignCaller(port: number) {
  const transport = connect(port, "127.0.0.1");
  onTestFinished(() => void transport.destroy());
  const client = avscLab().createClient({ transport, buffering: true, timeout: 0 });
  return (name: string, argument) => promisify(client[name]).call(client, argument);
}
