import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { httpLab, listenHttp, listenWebSocket } from "../support/http.js";
import { collect, fate, never, plateau, whenAborted } from "../support/observe.js";
import { gate, service } from "../support/services.js";
import { scratchFolder } from "../support/scratch.js";
import { SCRATCH } from "./tools.js";

/** The URL of an nginx before `first`, which has `backup` to fall back on. */
async function startNginx(directives: string, first, backup = undefined) {
  const folder = scratchFolder(SCRATCH, "nginx-");
  const { http, url } = await listenHttp(() => {});
  await once(http.close(), "close");
  const host = (url) => new URL(url).host;
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; root .;
      ${temporary.map((name) => `${name}_temp_path ${name};`).join(" ")}
      upstream lab { server ${host(first.url)} max_fails=0; ${backup ? `server ${host(backup.url)} backup;` : ""} }
      server {
        listen ${host(url)};
        location = / { proxy_pass http://lab; proxy_http_version 1.1; ${directives} }
      }
    }`,
  );
  // Debian keeps it in a folder that only root has on its PATH.
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], { env });
  await once(nginx, "spawn").catch((cause) => {
    throw new Error("nginx is missing. Run: sudo apt-get install nginx-light", { cause });
  });
  onTestFinished(() => void nginx.kill("SIGKILL"));
  await expect.poll(() => existsSync(join(folder, "nginx.pid"))).toBe(true);
  return url;
}

const throughNginx = async (...setup: Parameters<typeof startNginx>) =>
  service().connect(LabProtocol, await startNginx(...setup));

/** A server that runs each call, and then loses its reply. */
async function forgetful() {
  const runs = [];
  const server = service();
  server.serve(LabProtocol, { echo: (text) => (runs.push(text), text) });
  const { url } = await listenHttp((request, response) => {
    response.end = () => response.destroy();
    server.httpHandler(request, response);
  });
  return { url, runs };
}

test("calls pass", async () => {
  const stub = await throughNginx("", await httpLab({ echo: (text) => text }));
  expect(await Promise.all(["a", "b", "c"].map((text) => stub.echo(text)))).toEqual([
    "a",
    "b",
    "c",
  ]);
});

test("a timeout with a missing error page is a 404, though the call ran", async () => {
  const slow = await httpLab({ echo: never });
  const stub = await throughNginx("proxy_read_timeout 1s; error_page 504 /missing.html;", slow);
  await expect(stub.echo("")).rejects.toMatchObject({
    code: "UNIMPLEMENTED",
    outcome: "unknown",
    message: expect.stringContaining("404"),
  });
});

const REPEAT = "proxy_next_upstream error non_idempotent;";

test.each([
  ["is closing", {}, REPEAT, "UNAVAILABLE"],
  ["has a lower limit", { maxMessageBytes: 50 }, REPEAT, "RESOURCE_EXHAUSTED"],
  ["refuses the caller", { authenticate: () => false }, REPEAT, "UNAUTHENTICATED"],
  [
    "refuses the caller, with `Connection` passed on",
    { authenticate: () => false },
    `${REPEAT} proxy_set_header Connection $http_connection;`,
    "UNAUTHENTICATED",
  ],
  [
    "refuses the caller, with nginx's name left out",
    { authenticate: () => false },
    `${REPEAT} proxy_pass_header Server;`,
    "UNAUTHENTICATED",
  ],
])(
  "nginx posts a call that ran to a second server, which %s",
  async (state, server, directives, code) => {
    const [first, second] = [await forgetful(), await httpLab({}, { server })];
    if (state === "is closing") await second.server.close();
    const stub = await throughNginx(directives, first, second);
    expect(await fate(stub.echo("x".repeat(100)))).toBe(`${code} unknown`);
    expect([first.runs.length, second.sockets.length]).toEqual([1, 1]);
  },
);

/** As the manual has it. */
const UPGRADE = `
  proxy_set_header Upgrade $http_upgrade;
  proxy_set_header Connection upgrade;
  proxy_set_header Host $http_host;`;

async function proxiedLab(scheme, handlers, { directives = "", options = {} } = {}) {
  const server = service(options);
  server.serve(LabProtocol, handlers);
  const upgrade = scheme === "ws" ? UPGRADE : "";
  const origin = await startNginx(upgrade + directives, await listenWebSocket(server));
  const connect = (headers = {}) =>
    service(options).connect(LabProtocol, origin.replace("http", scheme), { headers });
  return { server, origin, connect, stub: connect() };
}

describe.each(["http", "ws"])("a streamed result over %s, with nginx's own buffering", (scheme) => {
  test("arrives item by item, and leaving the loop ends the handler", async () => {
    const [taken, ended] = [[gate(), gate()], gate()];
    async function* download(_count, { signal }) {
      for (const [index, { opened }] of taken.entries()) {
        yield Uint8Array.of(index);
        await opened;
      }
      yield Uint8Array.of(2);
      ended.open(await whenAborted(signal));
    }
    const { stub, server } = await proxiedLab(scheme, { download });
    for await (const [index] of stub.download(0)) {
      if (index === 2) break;
      taken[index].open();
    }
    expect(await ended.opened).toMatchObject({ code: "CANCELLED" });
    await expect.poll(() => server.stats().runningCalls).toBe(0);
  });

  test("waits for its reader", async () => {
    const LENGTH = 2000;
    let made = 0;
    function* download() {
      while (made++ < LENGTH) yield new Uint8Array(65_536);
    }
    const { stub } = await proxiedLab(scheme, { download });
    const items = stub.download(0)[Symbol.asyncIterator]();
    await items.next();
    expect(await plateau(() => made)).toBeLessThan(LENGTH / 2);
    await items.return();
  });

  test("may be quiet for longer than proxy_read_timeout", async () => {
    async function* download() {
      yield await sleep(1500, Uint8Array.of(1));
    }
    const setup = { directives: "proxy_read_timeout 1s;", options: { keepAliveMs: 300 } };
    const { stub } = await proxiedLab(scheme, { download }, setup);
    expect(await collect(stub.download(0))).toHaveLength(1);
  });
});

test("a WebSocket carries calls and uploads, for the proxy's own origin only", async () => {
  const handlers = { blob: (data) => data, chat: (lines) => lines };
  const { connect, origin } = await proxiedLab("ws", handlers);
  const stub = connect({ origin });
  expect(await stub.blob(new Uint8Array(2 ** 20))).toHaveLength(2 ** 20);
  expect(await collect(stub.chat(["a", "b"]))).toEqual(["a", "b"]);
  const stranger = connect({ origin: "https://other.example" });
  expect(await fate(stranger.blob(Uint8Array.of(1)))).toBe("PERMISSION_DENIED not-executed");
});

test("an idle WebSocket that nginx has closed is dialled again", async () => {
  const setup = { directives: "proxy_read_timeout 500ms;" };
  const { stub, server } = await proxiedLab("ws", { echo: (text) => text }, setup);
  await stub.echo("");
  await expect.poll(() => server.stats().connections).toBe(0);
  await sleep(50); // for the client to hear of it too
  expect(await stub.echo("back")).toBe("back");
});
