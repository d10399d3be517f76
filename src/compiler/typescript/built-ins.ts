/** The types of JavaScript and its hosts that have a conversion in the codec, and those that are refused. */
import type { ts } from "ts-morph";
import type { builtIns } from "../../codec/built-ins.js";
import type { ShapeReader } from "./shape-reader.js";
import { invalid, scalar, type Property, type ScalarKind, type Shape } from "./shapes.js";
import { isTypeDeclaration } from "./symbols.js";

const WIRES: Record<Exclude<keyof typeof builtIns, "Error">, ScalarKind | [ScalarKind]> = {
  URL: "string",
  URLSearchParams: "string",
  ArrayBuffer: "bytes",
  DataView: "bytes",
  Int8Array: "bytes",
  Uint8ClampedArray: "bytes",
  Int16Array: ["int"],
  Uint16Array: ["int"],
  Int32Array: ["int"],
  Uint32Array: ["long"],
  BigInt64Array: ["bigint"],
  BigUint64Array: ["bigint"],
  Float16Array: ["float"],
  Float32Array: ["float"],
  Float64Array: ["double"],
};

const REPLACEMENTS: [RegExp, string][] = [
  [
    /^Promise(Like)?$/,
    "only a method's whole result can be a promise: write the type that it holds",
  ],
  [
    /^Readable(Stream)?$/,
    "write AsyncIterable<T>, as a method's whole result or a required parameter: a stub takes such a stream for it",
  ],
  [
    /^Async(Iter|Generator)|Stream$/,
    "a stream is an AsyncIterable<T> that is a method's whole result or a required parameter; elsewhere, write T[]",
  ],
  [/^(Iter|Generator|ArrayLike)/, "write an array"],
  [/^(Blob|File)$/, "write Uint8Array, or AsyncIterable<Uint8Array> for a large one"],
  [/^SharedArrayBuffer|^ArrayBufferView$/, "write Uint8Array or ArrayBuffer"],
  [/Array$/, "write Uint8Array for bytes, or an array of numbers"],
  [
    /^Headers$/,
    "write Record<string, string> or [string, string][], or export a conversion to that",
  ],
  [/^(Request|Response|FormData)$/, "write an interface of the parts that you need"],
  [
    /^RegExp$/,
    "a peer's pattern may take for ever to match: write string, or export a conversion that checks it",
  ],
  [/^(String|Number|Boolean|BigInt)$/, "write the primitive type, in lower case"],
  [/Error$|^DOMException$/, "write Error, or declare and export a class that extends it"],
  [/^Weak/, "write a Map or a Set"],
  [/^AbortSignal$/, "callers pass a signal with withOptions(stub, { signal })"],
  [/^Function$/, "send data instead"],
];

/** Nothing for a type that is to be read as any other. */
export function readPlatformType(
  reader: ShapeReader,
  type: ts.Type,
  name: string,
): Shape | undefined {
  if (/^(Eval|Range|Reference|Syntax|Type|URI)?Error$/.test(name)) return readError(reader, type);
  if (Object.hasOwn(WIRES, name)) {
    const kind = WIRES[name as keyof typeof WIRES];
    const wire: Shape = Array.isArray(kind)
      ? { kind: "array", id: `${kind[0]}[]`, item: () => scalar(kind[0]) }
      : scalar(kind);
    return { kind: "converted", id: name, conversion: { name }, wire: () => wire, priority: 0.5 };
  }
  const help = REPLACEMENTS.find(([form]) => form.test(name))?.[1];
  const problem = `has the type ${name}, which cannot be sent here`;
  return help === undefined ? undefined : invalid({ problem, help });
}

/** In a union it comes after the classes that extend it, and before plain objects. */
function readError(reader: ShapeReader, type: ts.Type): Shape {
  const text = (key: string): Property => ({ key, shape: scalar("string"), optional: false });
  const members = { properties: [text("name"), text("message")], rest: undefined };
  const wire: Shape = { kind: "object", id: "Error_wire", members: () => members };
  const owner = {
    ...reader.declaration(type.symbol.declarations!.find(isTypeDeclaration)!)!,
    ...{ key: "Error", name: "Error", identifier: "Error_wire", scope: ["Native"] },
    annotations: { doc: undefined, tags: [] },
    expression: ["{ name: string; message: string }"],
  };
  const conversion = { name: "Error" };
  return { kind: "converted", id: "Error", conversion, wire: () => wire, owner, priority: 0.5 };
}
