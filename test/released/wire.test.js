import { fork } from "node:child_process";
import { on } from "node:events";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { scenariosFor } from "./app/scenarios/index.js";

/** Client, server (see setup.js), and what they talk over. */
const PAIRS = [
  ["old", "today", ["tcp", "http", "web"]],
  ["today", "old", ["tcp", "http", "web"]],
  ["upgraded", "upgraded", ["tcp", "http"]],
];

function start(project, module) {
  const child = fork(module, { cwd: project, execArgv: [] });
  const messages = on(child, "message", { close: ["exit"] });
  async function next() {
    const { done, value } = await messages.next();
    if (done) throw new Error(`${module} has ended`);
    return value[0];
  }
  return { child, next };
}

describe.each(inject("releases"))("$commit", (projects) => {
  describe.each(PAIRS)("%s client, %s server", (clientSide, serverSide, transports) => {
    let server, client, ports;
    const stop = () => [server, client].forEach((each) => each?.child.kill("SIGKILL"));
    async function restart() {
      stop();
      server = start(projects[serverSide], "server.js");
      client = start(projects[clientSide], "client.js");
      [ports] = await Promise.all([server.next(), client.next()]);
    }
    beforeAll(restart);
    afterAll(stop);

    // A scenario that hangs or crashes must not fail those after it.
    let isBroken = false;
    describe.each(transports)("%s", (transport) => {
      test.each(Object.keys(scenariosFor(transport)))("%s", async (name) => {
        if (isBroken) await restart();
        isBroken = true;
        client.child.send({ name, transport, ports });
        expect(await client.next()).toEqual({ name, result: "passed" });
        isBroken = false;
      });
    });
  });
});
