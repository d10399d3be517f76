import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readAvroFile, writeAvroFile } from "rpcgen/avro";
import { project } from "../cli/project.js";
import { COMPRESSIONS, drain } from "../data/support.js";
import { generateIdl } from "../support/generate.js";
import { Random } from "../support/random-values.js";
import { java, python } from "./servers.js";

test("Java and fastavro read our files, and we read theirs, with each compression", async () => {
  const { RowCodec } = await generateIdl(`
    enum Kind { A, B }
    record Row {
      long id; string text; bytes data; timestamp_ms at; decimal(9, 2) price;
      array<Kind> kinds; map<double> scores; Row? next;
    }`);
  const random = new Random(1);
  const row = (next) => ({
    id: random.integer(64),
    text: random.text(),
    data: Uint8Array.from(random.list(20, () => random.below(256))),
    at: new Date(random.bits() * 1000),
    price: `${random.below(1000)}.25`,
    kinds: random.list(3, () => random.pick(["A", "B"])),
    scores: { a: random.bits() / 7 },
    next,
  });
  const rows = Array.from({ length: 1500 }, () => row(row(null)));
  const { path } = project();
  const paths = COMPRESSIONS.map(path);
  for (const compression of COMPRESSIONS) {
    await writeAvroFile(path(compression), RowCodec, rows, { compression });
  }
  await Promise.all([java("Copy", ...paths), python("copy", { paths })]);
  for (const compression of COMPRESSIONS) {
    for (const copy of ["java", "python"].map((peer) => path(`${compression}.${peer}`))) {
      expect(readFileSync(copy, "latin1")).toMatch(new RegExp(`avro\\.codec[^]${compression}`));
      expect(await drain(readAvroFile(copy, RowCodec)), copy).toEqual({ records: rows });
    }
  }
});
