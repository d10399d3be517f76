import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { httpLab, listenHttp } from "../support/http.js";
import { fate, never } from "../support/observe.js";
import { service } from "../support/services.js";
import { scratchFolder } from "../support/scratch.js";
import { SCRATCH } from "./tools.js";

/** A stub that calls `first` through nginx, which has `backup` to fall back on. */
async function throughNginx(directives: string, first, backup = undefined) {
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
  return service().connect(LabProtocol, url);
}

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
