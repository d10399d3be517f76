import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { writeAvroFile } from "rpcgen/avro";
import { AccountCodec } from "../../generated/bank.js";
import { accounts } from "../data/support.js";
import { cli, project } from "./project.js";

test("prints exact, harmless lines, and of a cut file the whole records", async () => {
  const { path, run } = project();
  const rows = [
    { id: "é\n\x9b", cents: 2n ** 63n - 1n },
    { id: "b", cents: 0n, note: "n" },
  ];
  await writeAvroFile(path("1"), AccountCodec, rows);
  const first = '{"id":"é\\n\\u009b","cents":9223372036854775807,"note":null}\n';
  expect(run("cat", "1")).toMatchObject({
    status: 0,
    stdout: `${first}{"id":"b","cents":0,"note":"n"}\n`,
  });

  const input = readFileSync(path("1")).subarray(0, -17);
  expect(spawnSync(process.execPath, [cli, "cat", "-"], { input, encoding: "utf8" })).toMatchObject(
    {
      status: 1,
      stdout: first,
      stderr: expect.stringMatching(`^rpcgen: error: .* at offset ${input.length} .*\n$`),
    },
  );
});

test("stops quietly when its reader leaves", async () => {
  const path = project().path("a.avro");
  await writeAvroFile(path, AccountCodec, accounts(30_000));
  const child = spawn(process.execPath, [cli, "cat", path]);
  child.stdout.once("data", () => child.stdout.destroy());
  expect(await Promise.all([text(child.stderr), once(child, "exit")])).toEqual(["", [0, null]]);
});
