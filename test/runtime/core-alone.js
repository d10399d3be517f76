/** A client and a server made of the core alone, on the least that a pipe can be. */
import { LabProtocol } from "../../generated/testing/lab.js";
import { Rejected } from "../../idl/testing/lab.js";
import { defaultLimits } from "../../src/codec/limits.js";
import { NO_METADATA } from "../../src/codec/metadata.js";
import { LinkChannel } from "../../src/runtime/client/channel.js";
import { FramedConnection } from "../../src/runtime/client/framed-connection.js";
import { ClientHandshake } from "../../src/runtime/client/handshake.js";
import { Link } from "../../src/runtime/client/link.js";
import { Binding } from "../../src/runtime/server/calls/binding.js";
import { Account } from "../../src/runtime/server/calls/budgets.js";
import { Lane } from "../../src/runtime/server/calls/lane.js";
import { createServer } from "../../src/runtime/server/server.js";
import { CONTROL } from "../../src/runtime/wire/capabilities.js";

const reported = [];
const settings = {
  ...defaultLimits,
  ...{ timeoutMs: 5000, retryForMs: 0, maxPendingBytes: 1e6, maxQueueWaitMs: 5000 },
  ...{ handshakeTimeoutMs: 5000, idleTimeoutMs: 5000, keepAliveMs: 5000, stallTimeoutMs: 5000 },
  ...{ maxConcurrentCalls: 10, maxQueuedCalls: 100, maxQueuedBytes: 1e7, maxBufferedBytes: 1e7 },
  report: (error) => reported.push(error.message),
};

function pipes() {
  const events = [];
  const close = () => setTimeout(() => events.splice(0).forEach((side) => side.onClose()));
  return [0, 1].map((side) => ({
    backlog: 0,
    start: (own) => (events[side] = own),
    write: ({ bytes }) => setTimeout(() => events[1 - side]?.onData(bytes)),
    end: close,
    destroy: close,
  }));
}

function serve(handlers) {
  const { listener, queue } = createServer(settings);
  const binding = new Binding({
    id: "Lab",
    protocol: LabProtocol,
    hasHandler: ({ key }) => key in handlers,
    invoke: (call, args) => (call.markRun(), call.route.method.invoke(handlers, args)),
  });
  const open = () => ({
    ...{ binding, routes: binding.routes, guards: [], onEnd() {} },
    lane: new Lane("caller", queue.eventLoop, queue.budgets),
    account: new Account(queue.budgets),
    shared: { cost: 0, connections: 0 },
  });
  const info = { address: "memory", port: 0, isPersistent: true };
  return (pipe) => listener.accept(pipe, info, { route: () => ({ binding, open }) });
}

function linkTo(accept) {
  const protocol = LabProtocol;
  const handshake = new ClientHandshake({ protocol, capabilities: { features: CONTROL } });
  const dial = (owner) => {
    const [near, far] = pipes();
    accept(far);
    return new FramedConnection(near, owner, { address: "memory", settings, handshake });
  };
  const address = { text: "memory", host: "memory" };
  return new Link({ settings, activeLinks: new Set() }, { protocol, address, dial });
}

export async function run() {
  const notes = [];
  const link = linkTo(
    serve({
      note: (text) => void notes.push(text),
      async echo(text) {
        if (text === "no") throw new Rejected("declared");
        if (text === "crash") throw new Error("undeclared");
        return text;
      },
      async *chat(lines) {
        for await (const line of lines) yield line.length.toString();
      },
    }),
  );
  const stub = LabProtocol.createStub(
    new LinkChannel(link, { signals: [], metadata: NO_METADATA }),
  );
  stub.note("told");
  const answers = await Promise.all(
    ["é", "no", "crash"].map((text) =>
      stub.echo(text).catch((error) => error.reason ?? error.code),
    ),
  );
  const lengths = [];
  for await (const length of stub.chat(["a", "b".repeat(700_000), ""])) lengths.push(length);
  await link.close(Infinity);
  return JSON.stringify({ notes, answers, lengths, reported });
}
