/** `rpcgen/cluster`: one port, served by several processes. */
export { forkReaders, type Readers, type ReadersOptions } from "./primary.js";
export { listenAsReader } from "./reader.js";
