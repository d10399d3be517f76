import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { inCorpus } from "../corpus/corpus.js";
import { service } from "../support/services.js";
import { generateFrom } from "../support/generate.js";
import { javaArguments, run } from "./tools.js";

test("Flume's client delivers a batch, and heeds the status", { timeout: 300_000 }, async () => {
  const idl = readFileSync(inCorpus("flume/flume.avdl"), "utf8");
  const { AvroSourceProtocol } = await (await generateFrom({ "flume.avdl": idl })).load("flume");
  const received = [];
  const server = service();
  server.serve(AvroSourceProtocol, {
    appendBatch: (events) => (received.push(...events), "OK"),
    append: () => "FAILED",
  });
  const { port } = await server.listen();

  const output = await run("java", [...(await javaArguments("flume", "FlumeClient")), `${port}`]);

  expect(output).toMatch(/^batch delivered\n.*returned Status: FAILED\n$/);
  const events = Array.from({ length: 100 }, (_, index) => ({
    headers: { host: "web-1" },
    body: new TextEncoder().encode(`line ${index}${"é".repeat(100)}`),
  }));
  expect(received).toEqual(events);
  expect(server.errors).toEqual([]);
});
