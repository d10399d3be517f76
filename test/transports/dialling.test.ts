import { describe, expect, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { authority } from "../support/certificates.js";
import { listenHttp } from "../support/http.js";
import { never } from "../support/observe.js";
import { replica } from "../support/replicas.js";
import { service } from "../support/services.js";

const { ca, issue } = await authority();
const identity = await issue();

describe.each(["avros", "https"])("over %s", (scheme) => {
  async function secure() {
    const { server, port } = await replica("a", { listen: { tls: identity } });
    const { http, sockets } = await listenHttp(server.httpHandler, { tls: identity });
    const address = `${scheme}://localhost:${scheme === "avros" ? port : http.address().port}`;
    const client = service({ retryForMs: 0 });
    return {
      connect: (tls, options = {}) => client.connect(LabProtocol, address, { tls, ...options }),
      connections: () => server.stats().connections + sockets.length,
    };
  }

  test("equal options share a connection, and others do not", async () => {
    const { connect, connections } = await secure();
    const minVersion = "TLSv1.2";
    await connect({ ca: [Buffer.from(ca)], minVersion }, { credentials: { a: "1", b: "2" } }).echo(
      "",
    );
    await connect({ minVersion, ca: [Buffer.from(ca)] }, { credentials: { b: "2", a: "1" } }).echo(
      "",
    );
    expect(connections()).toBe(1);
    await connect({ ca, checkServerIdentity() {} }).echo("");
    const checkServerIdentity = () => new Error("not this one");
    await expect(connect({ ca, checkServerIdentity }).echo("")).rejects.toThrow("not this one");
  });

  test("a change to one caller's options does not reach the stubs that share its link", async () => {
    const { connect } = await secure();
    const tls = { ca: [ca] };
    connect(tls);
    tls.ca[0] = identity.key;
    expect(await connect({ ca: [ca] }).echo("")).toBe("a");
    await expect(connect(tls).echo("")).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
  });

  test.each([{ family: 4 }, { localAddress: "127.0.0.1" }])("%j with a name", async (option) => {
    const { connect } = await secure();
    const lookup = () => ["::1", "::ffff:127.0.0.2", "127.0.0.1"];
    expect(await connect({ ca, ...option }, { lookup }).echo("")).toBe("a");
    const call = connect({ ca, ...option }, { lookup: () => ["::1"] }).echo("");
    await expect(call).rejects.toThrow("localhost has no IPv4 address");
  });
});

test.each(["look-up", "resolver"])(
  "the last servers serve while the %s hangs, after an idle close",
  async (kind) => {
    const a = await replica("a");
    const client = service({
      idleTimeoutMs: 50,
      handshakeTimeoutMs: Infinity,
      timeoutMs: Infinity,
    });
    const hanging = (first) => vi.fn(never).mockResolvedValueOnce([first]);
    const stub =
      kind === "resolver"
        ? client.connect(LabProtocol, hanging(a.address))
        : client.connect(LabProtocol, `avro://lab.test:${a.port}`, { lookup: hanging(a.host) });
    for (let round = 0; round < 3; round++) {
      expect(await stub.echo("")).toBe("a");
      await expect.poll(() => a.server.stats().connections).toBe(0);
    }
  },
);

test("listen takes an IPv6 address in brackets", async () => {
  const { address, port } = await replica("a", { listen: { host: "[::ffff:127.0.0.1]" } });
  expect(address).toBe(`avro://[::ffff:127.0.0.1]:${port}`);
  expect(await service().connect(LabProtocol, address).echo("")).toBe("a");
});
