/** Pages in Chromium, under a policy without `unsafe-eval`. */
import { chromium } from "playwright-core";
import { afterAll, onTestFinished } from "vitest";
import { listenHttp, acceptWebSockets } from "../support/http.js";
import { service } from "../support/services.js";
import { bundleForWeb } from "../support/web-bundle.js";
import { find } from "./tools.js";

const POLICY = "default-src 'self'; connect-src http://127.0.0.1:* ws://127.0.0.1:*";
const IMPORTS = `
  import { connect, RpcError, RpcService, withOptions } from "rpcgen/web";
  import { BankProtocol } from "./generated/bank.js";
  import { LabProtocol } from "./generated/testing/lab.js";
  import { Overdrawn } from "./idl/bank.js";`;

let launched;
const browser = () =>
  (launched ??= chromium.launch({ executablePath: find("chromium"), args: ["--disable-quic"] }));
afterAll(async () => (await launched)?.close());

export async function newPage() {
  const page = await (await browser()).newPage();
  onTestFinished(() => page.close());
  return page;
}

/**
 * Serves a page, and `server` beside it at /rpc and at `wsUrl`. `open` has the page itself run a
 * script, as the policy does not bind what the debugger evaluates. `run` resolves to what that
 * returns. `worker` is served as /worker.js.
 */
export async function site(server = service(), { worker = "" } = {}) {
  const files = { "/": '<input type="file"><script type="module" src="/page.js"></script>' };
  if (worker) files["/worker.js"] = await bundleForWeb(IMPORTS + worker);
  const { http, url } = await listenHttp((request, response) => {
    if (request.url === "/rpc") return server.httpHandler(request, response);
    response.writeHead(request.url in files ? 200 : 404, {
      "content-type": request.url.endsWith(".js") ? "text/javascript" : "text/html",
      "content-security-policy": POLICY,
      "set-cookie": "user=ann",
    });
    response.end(files[request.url]);
  });
  acceptWebSockets(http, (socket, request) => server.accept(socket, { request }));

  async function publish(body: string) {
    files["/page.js"] = await bundleForWeb(
      `${IMPORTS} globalThis.result = (async () => { ${body} })();`,
    );
  }
  async function open(body: string) {
    await publish(body);
    const page = await newPage();
    await page.goto(url);
    return page;
  }
  const run = async (body: string) => (await open(body)).evaluate("globalThis.result");
  return { url, wsUrl: url.replace("http", "ws"), publish, open, run };
}
