import { expect, test } from "vitest";
import { fingerprint, singleObject } from "rpcgen/avro";
import { AccountCodec } from "../../generated/bank.js";
import { avscBytes, OLD_ACCOUNT, record } from "./support.js";

const account = { id: "a", cents: 5n };

test("a message names its schema, and a listed version is resolved", () => {
  const { encode, decode } = singleObject(AccountCodec, [OLD_ACCOUNT, AccountCodec.schemaText]);
  const message = encode(account);
  expect([...message]).toEqual([
    0xc3,
    1,
    ...fingerprint(AccountCodec),
    ...AccountCodec.encode(account),
  ]);
  expect(decode(message)).toEqual(account);

  const payload = avscBytes(OLD_ACCOUNT, { cents: 5, closed: true, id: "a" });
  const old = Uint8Array.of(0xc3, 1, ...fingerprint(OLD_ACCOUNT), ...payload);
  expect(decode(old)).toEqual(account);
  expect(() => singleObject(AccountCodec).decode(old)).toThrow(
    `no known schema has the fingerprint ${fingerprint(OLD_ACCOUNT).toString("hex")}`,
  );
  expect(() => decode(payload)).toThrow("starts with 0x0a01, not the marker 0xc301");
  expect(() => decode(message.subarray(0, 9))).toThrow("9 bytes are too few");
});

test.each([
  [{ type: "long", logicalType: "timestamp-millis" }, { logicalType: "timestamp-micros" }],
  [{ type: "bytes", logicalType: "decimal", precision: 9, scale: 2 }, { scale: 3 }],
  [{ type: "int" }, { logicalType: "date" }],
])("two schemas with one fingerprint are refused: %j and %j", (type, change) => {
  const versions = [type, { ...type, ...change }].map((at) => record("Account", { at }));
  expect(() => singleObject(AccountCodec, versions)).toThrow("differ in a logical type");
});
