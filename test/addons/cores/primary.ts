/** A whole program with readers. It prints their address, and closes them on SIGTERM. */
import { forkReaders } from "rpcgen/cluster";

const readers = await forkReaders(process.argv[2], { processes: 2 });
process.once("SIGTERM", () => readers.close());
console.log(readers.address);
