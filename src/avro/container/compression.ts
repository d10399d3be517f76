/** What the specification calls a file's codec. */
import { createRequire } from "node:module";
import { promisify } from "node:util";
import zlib from "node:zlib";

export type CompressionName = "null" | "deflate" | "snappy" | "zstandard";

export interface Compression {
  compress(block: Buffer): Uint8Array | Promise<Uint8Array>;
  /** Gives `undefined` for more than `maxBytes`, without taking the memory for them. */
  expand(stored: Buffer, maxBytes: number): Uint8Array | undefined;
  /** The same for the start of a block, where that can be read without the rest. */
  expandStart?(stored: Buffer, maxBytes: number): Uint8Array | undefined;
}

type Expand = (stored: Buffer, options: zlib.ZlibOptions) => Buffer;

/** A block takes one step in the thread pool, where the default of 16 KiB would take several. */
const chunkSize = 2 ** 16;

/** By name. Each is loaded when a file needs it. */
export const COMPRESSIONS = new Map<string, () => Compression | Promise<Compression>>([
  ["null", () => ({ compress: (block) => block, expand: keep, expandStart: keep })],
  ["deflate", deflate],
  ["snappy", snappy],
  ["zstandard", zstandard],
]);

function keep(stored: Buffer, maxBytes: number): Buffer | undefined {
  return stored.length > maxBytes ? undefined : stored;
}

function deflate(): Compression {
  const compress = promisify(zlib.deflateRaw);
  return {
    compress: (block) => compress(block, { chunkSize }),
    expand: bounded(zlib.inflateRawSync),
    expandStart: bounded(zlib.inflateRawSync, { finishFlush: zlib.constants.Z_SYNC_FLUSH }),
  };
}

function snappy(): Compression {
  const { compressSync, uncompressSync } = load<
    Record<"compressSync" | "uncompressSync", (bytes: Buffer) => Buffer>
  >("snappy", "snappy");
  return {
    compress(block) {
      const checksum = Buffer.alloc(4);
      checksum.writeUInt32BE(zlib.crc32(block));
      return Buffer.concat([compressSync(block), checksum]);
    },
    expand(stored, maxBytes) {
      // The data starts with its length, seven bits a byte.
      const digits = stored.subarray(0, stored.findIndex((byte) => byte < 0x80) + 1);
      if (digits.reduceRight((sum, byte) => sum * 128 + (byte & 0x7f), 0) > maxBytes) return;
      const block = uncompressSync(stored.subarray(0, -4));
      if (zlib.crc32(block) === stored.readUInt32BE(stored.length - 4)) return block;
      throw new Error("its checksum is wrong");
    },
  };
}

async function zstandard(): Promise<Compression> {
  // Node has these from 22.15 on.
  const { zstdCompressSync, zstdDecompressSync } = zlib as {
    zstdCompressSync?: (block: Buffer) => Buffer;
    zstdDecompressSync?: Expand;
  };
  if (zstdCompressSync && zstdDecompressSync) {
    return { compress: (block) => zstdCompressSync(block), expand: bounded(zstdDecompressSync) };
  }
  const zstd = load<{
    isLoaded: Promise<void>;
    compress(block: Buffer): Buffer;
    decompress(stored: Buffer, maxBytes: number): Buffer;
  }>("zstandard", "@foxglove/wasm-zstd");
  await zstd.isLoaded;
  return {
    compress: (block) => zstd.compress(block),
    expand(stored, maxBytes) {
      try {
        return zstd.decompress(stored, maxBytes);
      } catch (error) {
        // The package has one error for damage and for lack of room.
        if (zstandardBound(stored) <= maxBytes) throw error;
        return undefined;
      }
    },
  };
}

/** The most that a frame can expand to: 128 KiB for each of its parts (RFC 8878, section 3.1.1). */
function zstandardBound(frame: Buffer): number {
  const flags = frame[4] ?? 0;
  const isSingle = (flags >> 5) & 1;
  let at = 6 - isSingle + [0, 1, 2, 4][flags & 3]! + [isSingle, 2, 4, 8][flags >> 6]!;
  let parts = 0;
  for (; at + 3 <= frame.length; parts++) {
    const header = frame.readUIntLE(at, 3);
    const isRun = (header & 6) === 2;
    at += 3 + (isRun ? 1 : header >> 3);
  }
  return parts * 2 ** 17;
}

function bounded(expand: Expand, options?: zlib.ZlibOptions): Compression["expand"] {
  return (stored, maxBytes) => {
    try {
      return expand(stored, { chunkSize, maxOutputLength: Math.max(maxBytes, 1), ...options });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ERR_BUFFER_TOO_LARGE") throw error;
      return undefined;
    }
  };
}

function load<T>(compression: CompressionName, name: string): T {
  try {
    return createRequire(import.meta.url)(name) as T;
  } catch (cause) {
    throw new Error(`${compression} needs the package "${name}": npm install ${name}`, { cause });
  }
}
