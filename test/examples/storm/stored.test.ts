import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import avro from "avsc";
import { expect, test } from "vitest";
import { readStored, writeStored } from "../../../examples/storm/disk/stored.js";
import { LocalStateCodec } from "../../../generated/storm/local-state.js";
import { ConfigurationCodec, TopologyCodec } from "../../../generated/storm/nimbus.js";
import { WorkerBirthCodec, WorkerHeartbeatCodec } from "../../../generated/storm/worker.js";
import { scratchFolder } from "./cluster.js";

const topology = { name: "word-count", main: "main.mjs", workers: 2, sha256: "0f".repeat(32) };
const assignment = { topologyId: "word-count-0a1b2c3d", index: 1 };

/** Written by the first version, and never to be written again. */
const FIRST_FORMAT = [
  ["stormcode.ser", TopologyCodec, topology],
  ["stormconf.ser", ConfigurationCodec, { settings: { everyMs: "100", größe: "" } }],
  [
    "state.ser",
    LocalStateCodec,
    {
      supervisorId: "s",
      owner: { pid: 41, birth: "boot+7" },
      assignments: [assignment],
      workers: new Map([["w", assignment]]),
    },
  ],
  ["pid.ser", WorkerBirthCodec, { birth: "boot+9" }],
  [
    "heartbeat.ser",
    WorkerHeartbeatCodec,
    { workerId: "w", time: new Date("2026-01-31T12:00:00.001Z"), address: "avro://127.0.0.1:4000" },
  ],
];

const fixture = (name) => fileURLToPath(new URL(`first-format/${name}`, import.meta.url));

test.each(FIRST_FORMAT)("%s of the first format opens", async (name, codec, value) => {
  expect(await readStored(fixture(name), codec)).toMatchObject(value);
});

test("another Avro library reads a stored file by the schema in it", async () => {
  const path = join(scratchFolder(), "stormcode.ser");
  await writeStored(path, TopologyCodec, topology);
  expect(await avro.createFileDecoder(path).toArray()).toEqual([topology]);
});

test("a file of another version is read by its own schema", async () => {
  const path = join(scratchFolder(), "stormcode.ser");
  const fields = [{ name: "owner", type: "string" }, ...TopologyCodec.schema.fields.toReversed()];
  const encoder = new avro.streams.BlockEncoder({ ...TopologyCodec.schema, fields });
  writeFileSync(path, await buffer(encoder.end({ ...topology, owner: "me" })));
  expect(await readStored(path, TopologyCodec)).toEqual(topology);
});

test("a file that is cut short anywhere is refused by name", async () => {
  const path = join(scratchFolder(), "pid");
  const bytes = readFileSync(fixture("pid.ser"));
  for (let length = 0; length < bytes.length; length++) {
    writeFileSync(path, bytes.subarray(0, length));
    await expect(readStored(path, WorkerBirthCodec)).rejects.toThrow(`cannot read ${path}: `);
  }
});
