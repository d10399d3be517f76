/** Run by Jest, beside the lab's generated module. */
import { createServer } from "node:http";
import { expect, jest, test } from "@jest/globals";
import { RpcService, withOptions } from "rpcgen";
import { LabProtocol } from "./lab.js";

const handlers = {
  echo: (text) => text,
  read: () => new Promise(() => {}),
  chat: (lines) => lines,
};

test.each(["local", "avro", "http"])("%s calls and deadlines", async (scheme) => {
  jest.useFakeTimers();
  const [server, client] = [new RpcService(), new RpcService()];
  const endpoint = server.serve(LabProtocol, handlers);
  const http = createServer(server.httpHandler);
  await new Promise((resolve) => http.listen(0, "127.0.0.1", resolve));
  const stub = {
    local: () => server.connect(LabProtocol, endpoint.getAddress()),
    avro: async () => client.connect(LabProtocol, (await server.listen()).address),
    http: () => client.connect(LabProtocol, `http://localhost:${http.address().port}`),
  }[scheme];
  const lab = await stub();
  const expire = () => withOptions(lab, { timeoutMs: 20 }).read("");

  expect(await lab.echo("a")).toBe("a");
  const lines = [];
  for await (const line of lab.chat(["a", "b"])) lines.push(line);
  expect(lines).toEqual(["a", "b"]);
  await expect(expire()).rejects.toMatchObject({ code: "DEADLINE_EXCEEDED" });
  jest.useRealTimers();
  await expect(expire()).rejects.toMatchObject({ code: "DEADLINE_EXCEEDED" });

  jest.useFakeTimers();
  await Promise.all([client.close({ graceMs: 0 }), server.close({ graceMs: 0 })]);
  http.close().closeAllConnections();
});
