// Descriptors are read at start-up. The output of protoc-gen-es is the same descriptors, embedded.
import { readFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { createClient } from "@connectrpc/connect";
import { connectNodeAdapter, createConnectTransport } from "@connectrpc/connect-node";
import { newAgent } from "../lib/http.js";
import { HOST, listen } from "../lib/net.js";
import { scratchPath } from "../lib/paths.js";
import { root, toProtobuf } from "../lib/protobuf.js";

const descriptors = fromBinary(FileDescriptorSetSchema, readFileSync(scratchPath("echo.binpb")));
const registry = createFileRegistry(descriptors);
const Echo = registry.getService("bench.Echo");
const settings = { maxSessionMemory: 4096, settings: { initialWindowSize: 16 << 20 } };

export function serve({ type }, { httpVersion = "2" }) {
  const routes = (router) => router.service(Echo, { [`echo${type}`]: async (value) => value });
  const adapter = connectNodeAdapter({ routes, acceptCompression: [] });
  if (httpVersion !== "2") return listen(http.createServer(adapter));
  const server = http2.createServer(settings, adapter);
  return listen(server.on("session", (session) => session.setLocalWindowSize(16 << 20)));
}

export function connect(workload, { port, httpVersion = "2" }) {
  const { type } = workload;
  const transport = createConnectTransport({
    baseUrl: `http://${HOST}:${port}`,
    httpVersion,
    useBinaryFormat: true,
    acceptCompression: [],
    nodeOptions: httpVersion === "2" ? settings : { agent: newAgent() },
  });
  const encode = (value) => root.lookupType(type).encode(toProtobuf(workload)(value)).finish();
  return {
    call: createClient(Echo, transport)[`echo${type}`],
    prepare: (value) => fromBinary(registry.getMessage(`bench.${type}`), encode(value)),
  };
}
