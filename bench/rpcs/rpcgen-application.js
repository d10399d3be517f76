/**
 * rpcgen as a service uses it: an interceptor on each side, a request id, a view with a timeout and
 * a long-lived signal for each call, and a host name. The job's `extra` adds "otel" or "validate".
 */
import { RpcService, withOptions } from "rpcgen";
import { nextRequestId, noteRequestId, REQUEST_ID, TIMEOUT_MS } from "../lib/application.js";
import { generatedFor } from "../lib/generated.js";

const requestIds = {
  client(call, next) {
    call.metadata[REQUEST_ID] = nextRequestId();
    return next();
  },
  server(call, next) {
    noteRequestId(call.context.metadata[REQUEST_ID]);
    return next();
  },
};

async function newService({ extra }) {
  const tracing = extra === "otel" ? [(await import("../lib/tracing.js")).interceptor] : [];
  return new RpcService({ interceptors: [...tracing, requestIds] });
}

async function heartbeatSchema() {
  const { z } = await import("zod");
  const id = z.string().min(1).max(64);
  return z.object({ id, seq: z.int(), load: z.number().min(0), healthy: z.boolean() });
}

export async function serve(workload, job) {
  const { protocol, method } = await generatedFor(workload);
  const server = await newService(job);
  const validate = job.extra === "validate" ? { [method]: [await heartbeatSchema()] } : {};
  server.serve(protocol, { [method]: async (value) => value }, { validate });
  return (await server.listen()).port;
}

export async function connect(workload, job) {
  const { protocol, method } = await generatedFor(workload);
  const stub = (await newService(job)).connect(protocol, `avro://localhost:${job.port}`);
  const { signal } = new AbortController();
  return { call: (value) => withOptions(stub, { timeoutMs: TIMEOUT_MS, signal })[method](value) };
}
