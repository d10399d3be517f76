import { expect, test } from "vitest";
import { bankHandlers } from "../../examples/bank/handlers.js";
import { BankProtocol } from "../../generated/bank.js";
import { samplesOf } from "../docs/pages.js";
import { listenHttp } from "../support/http.js";
import { service } from "../support/services.js";
import { pythonPackages, run } from "./tools.js";

test("the manual's Python sample calls a TypeScript gateway", async () => {
  const server = service();
  server.serve(BankProtocol, bankHandlers([{ id: "a", cents: 100n }]));
  const { http } = await listenHttp(server.httpHandler);
  const [{ code }] = samplesOf("docs/interop.md", ["python"]);
  const findAvro = `import sys; sys.path.insert(0, ${JSON.stringify(pythonPackages())})\n`;
  const input = findAvro + code.replace("8080", http.address().port);
  expect(await run("python3", ["-"], { input })).toBe("{'id': 'a', 'cents': 70, 'note': None}\n");
});
