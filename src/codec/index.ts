/** `rpcgen/codec`: all that generated code imports. */
export { defineCodec, type Codec } from "./codec.js";
export { readDate, writeDate } from "./date.js";
export { readDecimal, writeDecimal } from "./decimal.js";
export { AvroError, errorFields, restoreError } from "./declared-errors.js";
export type { Key } from "./describe.js";
export { addPair, addToMap, addToSet, ObjectKeys } from "./entries.js";
export { readJson, writeJson } from "./json-text.js";
export { LimitError } from "./limits.js";
export { defineMethod, type CallContext } from "./method.js";
export { defineProtocol, type Protocol } from "./protocol.js";
export { DecodeError, type Reader } from "./reader.js";
export { addProperties, otherProperties, trimTuple } from "./rest.js";
export { ask, stream, Stub, tell, type RpcGateway } from "./stub.js";
export {
  everyItem,
  hasProperties,
  isBytes,
  isDate,
  isMap,
  isObject,
  isSet,
  ownProperty,
  setEntry,
  type Unchecked,
} from "./values.js";
export type { Writer } from "./writer.js";
