/** The conversions of JavaScript's own types. */
import type { AnyConversion } from "./conversion.js";
import { restoreError } from "./declared-errors.js";
import { classTag } from "./describe.js";

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

const error: AnyConversion = {
  is: (value) => value instanceof Error || classTag(value) === "Error",
  toWire: ({ name, message }: Error) => ({ name, message }),
  fromWire({ name, message }: Error) {
    const type = ERRORS.find((one) => one.name === name) ?? Error;
    return restoreError(type, name, type.name === name ? { message } : { name, message });
  },
};

export const builtIns = {
  Error: error,
  URL: /* @__PURE__ */ text("URL"),
  URLSearchParams: /* @__PURE__ */ text("URLSearchParams"),
  ArrayBuffer: /* @__PURE__ */ bytes("ArrayBuffer"),
  DataView: /* @__PURE__ */ bytes("DataView"),
  Int8Array: /* @__PURE__ */ bytes("Int8Array"),
  Uint8ClampedArray: /* @__PURE__ */ bytes("Uint8ClampedArray"),
  Int16Array: /* @__PURE__ */ numbers("Int16Array"),
  Uint16Array: /* @__PURE__ */ numbers("Uint16Array"),
  Int32Array: /* @__PURE__ */ numbers("Int32Array"),
  Uint32Array: /* @__PURE__ */ numbers("Uint32Array"),
  BigInt64Array: /* @__PURE__ */ numbers("BigInt64Array"),
  BigUint64Array: /* @__PURE__ */ unsignedLongs(),
  Float16Array: /* @__PURE__ */ numbers("Float16Array"),
  Float32Array: /* @__PURE__ */ numbers("Float32Array"),
  Float64Array: /* @__PURE__ */ numbers("Float64Array"),
};

/** By name, as not every host has every class. */
function construct<T>(name: string, argument: unknown): T {
  return new (Reflect.get(globalThis, name) as new (argument: unknown) => T)(argument);
}

function hasTag(name: string): AnyConversion["is"] {
  return (value) => classTag(value) === name;
}

function text(name: string): AnyConversion {
  return { is: hasTag(name), toWire: String, fromWire: (wire) => construct(name, wire) };
}

function bytes(name: string): AnyConversion {
  return {
    is: hasTag(name),
    toWire: (value: ArrayBuffer | ArrayBufferView) =>
      ArrayBuffer.isView(value)
        ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
        : new Uint8Array(value),
    fromWire(wire: Uint8Array) {
      // Decoded bytes may be a view of a larger buffer.
      const { buffer } = wire.length === wire.buffer.byteLength ? wire : new Uint8Array(wire);
      return name === "ArrayBuffer" ? buffer : construct(name, buffer);
    },
  };
}

function numbers(name: string): AnyConversion {
  return {
    is: hasTag(name),
    toWire: (value: Int32Array) => Array.from(value),
    fromWire(wire: number[]) {
      const array = construct<Int32Array>(name, wire);
      // A typed array wraps or rounds what it cannot hold.
      const at = wire.findIndex((item, index) => item !== array[index] && !Number.isNaN(item));
      if (at >= 0) throw new RangeError(`${name} cannot hold ${wire[at]}`);
      return array;
    },
  };
}

/** Avro's long is signed, so it takes the same 64 bits. */
function unsignedLongs(): AnyConversion {
  return {
    is: hasTag("BigUint64Array"),
    toWire: (value: BigUint64Array) => Array.from(new BigInt64Array(value)),
    fromWire: (wire: bigint[]) => new BigUint64Array(wire),
  };
}
