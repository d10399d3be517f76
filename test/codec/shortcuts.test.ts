/** The decoder's faster ways must give what the plain ones do. */
import { defineCodec } from "rpcgen/codec";
import { describe, expect, test } from "vitest";
import { expectRoundTrip } from "./bytes.js";

const listOf = (method: string) =>
  defineCodec<unknown[]>({
    key: "list",
    definition: { type: "array", items: method },
    write(writer, value, key) {
      writer.enterArray(value, key).forEach((item, index) => writer[method](item, index));
      writer.leaveItems();
    },
    read(reader) {
      const items: unknown[] = [];
      for (let n = reader.firstItem(); n > 0; n = reader.nextItem(n)) items.push(reader[method]());
      return items;
    },
  });

const times = <T>(length: number, make: (index: number) => T) =>
  Array.from({ length }, (_, index) => make(index));

test("a long list of doubles is read from wherever its input starts", () => {
  const codec = listOf("double");
  for (const offset of [0, 3, 8]) {
    const values = times(100, (index) => (index + offset) / 7);
    const input = Buffer.concat([Buffer.alloc(offset), codec.encode(values)]).subarray(offset);
    expect(codec.decode(input)).toStrictEqual(values);
  }
});

describe("bytes in a long list", () => {
  const codec = listOf("bytes");
  const valuesOf = (salt: number) =>
    times(200, (index) => new Uint8Array((index * 37) % 1200).fill(index + salt));

  test("outlast their input and later reads, and do not overlap", () => {
    const input = codec.encode(valuesOf(0));
    const first = codec.decode(input) as Uint8Array[];
    input.fill(0);
    expectRoundTrip(codec, valuesOf(1));
    expect(first).toStrictEqual(valuesOf(0));
    first.forEach((value, index) => value.fill(index + 2));
    expect(first).toStrictEqual(valuesOf(2));
  });

  test("keep at most 4 KiB alive, and nothing from beyond their message", () => {
    const encoded = codec.encode(times(40, () => new Uint8Array(200).fill(1)));
    const input = Buffer.concat([encoded, Buffer.alloc(100, 0xee)]).subarray(0, encoded.length);
    for (const { buffer } of codec.decode(input) as Uint8Array[]) {
      expect(buffer.byteLength).toBeLessThanOrEqual(4096);
      expect(new Uint8Array(buffer)).not.toContain(0xee);
    }
  });
});

describe("keys of maps", () => {
  const codec = listOf("mapKey");

  test("are told apart, however alike they are", () => {
    const alike = times(2000, (index) => `a${index % 50}-m-${index % 47}z`);
    expectRoundTrip(codec, ["", "é", "Ã©", "__proto__", "k".repeat(40), ...alike, ...alike]);
  });

  test("must be UTF-8, even where a known key has those bytes as its characters", () => {
    expectRoundTrip(codec, ["é"]);
    expect(() => codec.decode(Uint8Array.of(2, 2, 0xe9, 0))).toThrow("not UTF-8");
  });
});

describe("strings that repeat in a long list", () => {
  const codec = listOf("string");

  test("are told apart, whichever one character differs", () => {
    for (let length = 1; length <= 66; length++) {
      const plain = "a".repeat(length);
      const variant = (at, letter) => plain.slice(0, at) + letter + plain.slice(at + 1);
      const texts = times(length, (at) => [
        plain,
        variant(at, "b"),
        plain,
        variant(at, "é"),
      ]).flat();
      expectRoundTrip(codec, [...times(256, () => plain), ...texts, "", ...texts]);
    }
  });

  test("come back as they were, from a seeded mix of old and new ones", () => {
    let seed = 1;
    const random = (count) => (seed = (seed * 48271) % 0x7fffffff) % count;
    for (const kinds of [2, 50, 300, 5000]) {
      const make = () => times(random(20), () => "ab\0é服"[random(5)]).join("");
      const pool = times(kinds, make);
      expectRoundTrip(
        codec,
        times(3000, () => pool[random(kinds)]),
      );
    }
  });

  test("are not taken from an earlier message in the same memory", () => {
    const input = codec.encode(times(300, () => "first"));
    codec.decode(input);
    input.set(codec.encode(times(300, () => "other")));
    expect(new Set(codec.decode(input))).toEqual(new Set(["other"]));
  });

  test("are refused where the message ends within one, though its memory goes on", () => {
    const input = codec.encode(times(300, () => "repeated"));
    for (let cut = 1; cut <= 10; cut++) {
      expect(() => codec.decode(input.subarray(0, -cut))).toThrow("it ends too soon");
      expect(() => codec.decode(input.slice(0, -cut))).toThrow("it ends too soon");
    }
  });

  test("count against the limit on memory once, as they take it once", () => {
    const small = codec.withLimits({ maxDecodedBytes: 20_000 });
    const texts = (kinds) => times(1000, (index) => `the city of ${index % kinds}`);
    expectRoundTrip(small, texts(10));
    expect(() => small.decode(codec.encode(texts(1000)))).toThrow("maxDecodedBytes");
  });
});

describe("long text beyond ASCII", () => {
  const codec = listOf("string");
  const text = "\ufeff服务器 🎉 größer ".repeat(20);

  test("keeps a byte order mark, every time", () => expectRoundTrip(codec, [text, text]));

  test("is refused if it ends within a character, which leaves no trace in the next", () => {
    const input = codec.encode([text]);
    input[input.length - 2] = 0xe6;
    expect(() => codec.decode(input)).toThrow("not UTF-8");
    expectRoundTrip(codec, [text]);
  });
});
