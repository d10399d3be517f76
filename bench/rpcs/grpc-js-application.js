/** grpc-js with the interceptors, request id and timeout of rpcgen-application.js. */
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import { nextRequestId, noteRequestId, REQUEST_ID, TIMEOUT_MS } from "../lib/application.js";
import { toProtobuf } from "../lib/protobuf.js";
import * as bare from "./grpc-js.js";

const sendId = (options, nextCall) =>
  new grpc.InterceptingCall(nextCall(options), {
    start(metadata, listener, next) {
      metadata.set(REQUEST_ID, nextRequestId());
      next(metadata, listener);
    },
  });

function onReceiveMetadata(metadata, next) {
  noteRequestId(metadata.get(REQUEST_ID)[0]);
  next(metadata);
}

const readId = (_method, call) =>
  new grpc.ServerInterceptingCall(call, { start: (next) => next({ onReceiveMetadata }) });

export const serve = (workload, job) => bare.serve(workload, { ...job, interceptors: [readId] });

export function connect(workload, job) {
  const client = bare.dialGrpc(workload, { ...job, interceptors: [sendId] });
  const echo = promisify(client[`Echo${workload.type}`].bind(client));
  const call = (value) => echo(value, { deadline: Date.now() + TIMEOUT_MS });
  return { call, prepare: toProtobuf(workload) };
}
