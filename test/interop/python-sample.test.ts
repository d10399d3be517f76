import { expect, test } from "vitest";
import { bankHandlers } from "../../examples/bank/handlers.js";
import { BankProtocol } from "../../generated/bank.js";
import { samplesOf } from "../docs/pages.js";
import { listenHttp } from "../support/http.js";
import { service } from "../support/services.js";
import { pythonPackages, run } from "./tools.js";

const [plain, token] = samplesOf("docs/interop.md", ["python"]).map(({ code }) => code);
const ACCOUNT = "{'id': 'a', 'cents': 70, 'note': None}\n";

async function callFromPython(code, options = {}) {
  const server = service(options);
  server.serve(BankProtocol, bankHandlers([{ id: "a", cents: 100n }]));
  const { http } = await listenHttp(server.httpHandler);
  const findAvro = `import sys; sys.path.insert(0, ${JSON.stringify(pythonPackages())})\n`;
  return run("python3", ["-"], { input: findAvro + code.replace("8080", http.address().port) });
}

test("the manual's Python sample calls a TypeScript gateway", async () => {
  expect(await callFromPython(plain)).toBe(ACCOUNT);
});

test("the manual's way to send a token lets Python in, with the right token only", async () => {
  const code = plain.replace(/^bank = .*\n/m, token);
  const authenticate = ({ headers }) =>
    headers.authorization === "Bearer secret" ? "ann" : undefined;
  expect(await callFromPython(code, { authenticate })).toBe(ACCOUNT);
  await expect(callFromPython(code.replace("secret", "guess"), { authenticate })).rejects.toThrow(
    "UNAUTHENTICATED: ",
  );
});
