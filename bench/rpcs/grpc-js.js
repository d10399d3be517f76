import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";
import { clientTls, HOST, serverTls } from "../lib/net.js";
import { root, toProtobuf } from "../lib/protobuf.js";

const settings = {
  "grpc.enable_channelz": 0,
  "grpc.enable_retries": 0,
  "grpc.enable_http_proxy": 0,
  "grpc.use_local_subchannel_pool": 1, // a connection for each client
  "grpc.ssl_target_name_override": "localhost",
  "grpc-node.max_session_memory": 4096,
  "grpc-node.flow_control_window": 16 << 20,
};

let Echo;

function loadService({ type }) {
  const options = { defaults: true, ...(type !== "Ledger" && { longs: Number }) };
  return (Echo ??= grpc.loadPackageDefinition(loader.fromJSON(root.toJSON(), options)).bench.Echo);
}

export function listenGrpc(workload, { tls, interceptors }, handlers) {
  const { key, cert } = tls ? serverTls() : {};
  const credentials = tls
    ? grpc.ServerCredentials.createSsl(null, [{ private_key: key, cert_chain: cert }])
    : grpc.ServerCredentials.createInsecure();
  const server = new grpc.Server({ ...settings, ...(interceptors && { interceptors }) });
  server.addService(loadService(workload).service, handlers);
  return promisify(server.bindAsync).call(server, `${HOST}:0`, credentials);
}

export function dialGrpc(workload, { tls, port, interceptors = [] }) {
  const { createSsl, createInsecure } = grpc.credentials;
  const credentials = tls ? createSsl(clientTls().ca) : createInsecure();
  return new (loadService(workload))(`ipv4:${HOST}:${port}`, credentials, {
    ...settings,
    interceptors,
  });
}

export const serve = (workload, job) =>
  listenGrpc(workload, job, {
    [`Echo${workload.type}`]: (call, reply) => reply(null, call.request),
  });

export function connect(workload, job) {
  const client = dialGrpc(workload, job);
  const call = promisify(client[`Echo${workload.type}`].bind(client));
  return { call, prepare: toProtobuf(workload) };
}
