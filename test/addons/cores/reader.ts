/** A reader for the tests of `forkReaders`. It answers with its process id. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { RpcService } from "rpcgen";
import { listenAsReader } from "rpcgen/cluster";
import { LabProtocol } from "../../../generated/testing/lab.js";

const folder = process.env.READER_FOLDER;
writeFileSync(`${folder}/${process.pid}.pid`, "");
const has = (name) => existsSync(`${folder}/${name}`);
const appears = async (name) => {
  while (!has(name)) await new Promise((resolve) => setTimeout(resolve, 5));
};
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
if (has("fails")) process.exit(7);
if (has("hangs")) await appears("never");

const tls = has("tls") ? JSON.parse(readFileSync(`${folder}/tls`, "utf8")) : undefined;
function authenticate({ certificate }) {
  if (certificate.subject === "CN=eve") throw new Error("not on the list");
  return certificate.subject;
}

const server = new RpcService(tls?.requestCert ? { authenticate, onError() {} } : {});
server.serve(LabProtocol, {
  async echo(text, { peer }) {
    if (text === "who") return `${process.pid} ${peer.principal}`;
    if (text !== "") writeFileSync(`${folder}/${text}`, "");
    if (text === "hold") await appears("release");
    if (text === "freeze") block(30_000);
    if (text === "leave") {
      while (!has("release")) block(5);
      process.emit("SIGTERM"); // before it reads what was sent to it meanwhile
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    return String(process.pid);
  },
  blob: (data) => data,
  /** Ends the first reader that runs it. */
  write(name) {
    if (has(name)) return "ran twice";
    writeFileSync(`${folder}/${name}`, "");
    process.exit(1);
  },
  read: () => String(process.pid),
});
await listenAsReader(server, { tls });
