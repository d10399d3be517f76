/// <reference types="node" preserve="true" />
/** `rpcgen/avro`: Avro data outside of calls, in Kafka messages and in files. */
export { readAvroFile } from "./container/read.js";
export { writeAvroFile } from "./container/write.js";
export { RegistryError } from "./registry/errors.js";
export { SchemaRegistry, type Subject } from "./registry/schema-registry.js";
export { fingerprint, singleObject } from "./single-object.js";
