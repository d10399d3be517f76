import { once } from "node:events";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { defineCodec } from "../../src/codec/codec.js";
import { watchHeap } from "../../src/codec/heap-meter.js";
import { ints } from "../resolution/support.js";
import { generateFrom } from "../support/generate.js";
import { listOf, OLDER_FILES } from "./decoded-memory/kinds.js";
import { KindsProtocol, start } from "./decoded-memory/project.js";
import { service } from "../support/services.js";

const { LogicalProtocol: OlderProtocol } = await (await generateFrom(OLDER_FILES)).load("logical");
const HEAP_MIB = 64;

describe(`a server with a heap of ${HEAP_MIB} MiB`, async () => {
  const child = start("serve", {}, [`--max-old-space-size=${HEAP_MIB}`]);
  afterAll(() => void child.kill());
  const [address] = await once(child, "message");
  const copies = (kind, count) => new Array(count).fill(listOf(kind, 1)[0]);
  const refusal = {
    code: "RESOURCE_EXHAUSTED",
    message: expect.stringContaining("maxDecodedBytes"),
  };

  test.each([
    ["emptyBytes", 400_000],
    ["nullFields", 100_000],
    ["nestedRecords", 600_000],
    ["holes", 10_000],
    ["emptySets", 500_000],
    ["jsonEmpties", 60],
  ])("refuses %s × %i, and goes on", async (kind, count) => {
    const stub = service().connect(KindsProtocol, address);
    await expect(stub[kind](copies(kind, count))).rejects.toMatchObject(refusal);
    expect(await stub.ints([1])).toBe(1);
  });

  test("refuses an older client's items that defaults make large", async () => {
    const stub = service().connect(OlderProtocol, address);
    await expect(stub.grown(new Array(100_000).fill({ id: 1 }))).rejects.toMatchObject(refusal);
    expect(await stub.grown([{ id: 1 }])).toBe(1);
  });

  test.each([
    ["ints", 3_000_000],
    ["emptyRecords", 131_000],
    ["absentFields", 200_000],
    ["longStrings", 120_000],
    ["longBytes", 200_000],
  ])("takes %s × %i", async (kind, count) => {
    const stub = service().connect(KindsProtocol, address);
    expect(await stub[kind](copies(kind, count))).toBe(count);
  });
});

test("the real heap stops code that does not report its records", () => {
  let made = 0;
  const codec = defineCodec({
    key: "items",
    definition: "null",
    write() {},
    read(reader) {
      for (let left = reader.firstItem(); left > 0; left = reader.nextItem(left)) made++;
    },
  });
  watchHeap(() => made > 5000);
  onTestFinished(() => watchHeap(undefined));
  expect(() => codec.decode(ints(100_000, 0))).toThrow(/heap has left \(maxDecodedBytes\)/);
  expect(made).toBeLessThan(7000);
});

test("a server whose estimate is switched off still refuses what would fill its heap", async () => {
  const child = start("serve", { maxDecodedBytes: 2 ** 40 }, [`--max-old-space-size=${HEAP_MIB}`]);
  onTestFinished(() => void child.kill());
  const stub = service().connect(KindsProtocol, (await once(child, "message"))[0]);
  const items = (count) => new Array(count).fill(listOf("emptySets", 1)[0]);
  await expect(stub.emptySets(items(600_000))).rejects.toThrow("the heap has left");
  await expect.poll(() => stub.emptySets(items(100_000))).toBe(100_000);
});
