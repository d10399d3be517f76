/** Servers that answer with their own names, for tests of how calls are spread. */
import { connect } from "node:net";
import { LabProtocol } from "../../generated/testing/lab.js";
import { listenRaw } from "./relay.js";
import { service } from "./services.js";

/** `seen` collects the arguments of its calls. */
export async function replica(name: string, { listen = {}, handlers = {}, options = {} } = {}) {
  const server = service(options);
  const seen: string[] = [];
  const answer = (text: string) => (seen.push(text), name);
  server.serve(LabProtocol, {
    echo: answer,
    read: answer,
    write: answer,
    note: answer,
    ...handlers,
  });
  return { server, seen, ...(await server.listen(listen)) };
}

/** How many of so many calls, made one after another, each server answered. */
export async function spread(stub, count = 12) {
  const counts: Record<string, number> = {};
  for (let i = 0; i < count; i++) {
    const name = await stub.echo("");
    counts[name] = (counts[name] ?? 0) + 1;
  }
  return counts;
}

/** Stands before a server. While it is shut it hangs up, and while it is silent it drops all bytes. */
export async function doorTo(port: number) {
  const door = { isOpen: true, isSilent: false, dials: 0 };
  const listening = await listenRaw((near) => {
    door.dials++;
    if (!door.isOpen) return void near.destroy();
    const far = connect({ host: "127.0.0.1", port, noDelay: true }).on("error", () => {});
    const pass = (from, to) =>
      from.on("data", (chunk) => door.isSilent || to.write(chunk)).on("close", () => to.destroy());
    pass(near, far);
    pass(far, near);
  });
  return Object.assign(door, listening);
}
