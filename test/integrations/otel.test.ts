import { context, metrics, propagation, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { InMemorySpanExporter, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import * as names from "@opentelemetry/semantic-conventions/incubating";
import { RpcEndpoint, RpcError, withOptions } from "rpcgen";
import { beforeEach, expect, test, vi } from "vitest";
import { LabProtocol } from "../../generated/testing/lab.js";
import { Rejected } from "../../idl/testing/lab.js";
import { openTelemetry } from "../../src/integrations/otel.js";
import { gate, lab, service } from "../support/services.js";

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

// Made before the SDK starts, as an imported module's service would be.
const traced = { interceptors: [openTelemetry()] };
const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
const tracer = trace.getTracer("test");
let reader;

beforeEach(() => {
  exporter.reset();
  metrics.disable();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [(reader = new Reader())] }));
});

const tracedLab = (handlers) => lab(handlers, { server: traced, client: traced });
const idOf = (span) => span.spanContext().spanId;
const parentOf = (span) => span.parentSpanContext?.spanId;
const activeId = () => idOf(trace.getActiveSpan());
const outcomeOf = ({ attributes, status }) => [
  attributes[names.ATTR_RPC_STATUS_CODE],
  attributes[names.ATTR_ERROR_TYPE],
  status.code === SpanStatusCode.ERROR,
];

/** Both sides' spans of the one call to a method. */
function spansOf(method) {
  const only = (kind) => {
    const spans = exporter.getFinishedSpans();
    const found = spans.filter((span) => span.kind === kind && span.name === `Lab/${method}`);
    expect(found).toHaveLength(1);
    return found[0];
  };
  const both = () => ({ client: only(SpanKind.CLIENT), server: only(SpanKind.SERVER) });
  return vi.waitFor(both, { timeout: 20_000, interval: 5 });
}

test("a call is a client span and a server span of the caller's trace", async () => {
  let traceparent;
  const { stub, port } = await tracedLab({
    echo: (_text, { metadata }) => ((traceparent = metadata.traceparent), activeId()),
  });
  const root = tracer.startSpan("root");
  const inHandler = await context.with(trace.setSpan(context.active(), root), () => stub.echo(""));
  const { client, server } = await spansOf("echo");
  expect([parentOf(client), parentOf(server), inHandler]).toEqual([root, client, server].map(idOf));
  expect(traceparent).toBe(`00-${root.spanContext().traceId}-${idOf(client)}-01`);
  const common = {
    [names.ATTR_RPC_SYSTEM_NAME]: "avro",
    [names.ATTR_RPC_METHOD]: "Lab/echo",
    [names.ATTR_RPC_STATUS_CODE]: "OK",
  };
  const called = { [names.ATTR_SERVER_ADDRESS]: "127.0.0.1", [names.ATTR_SERVER_PORT]: port };
  expect(client.attributes).toEqual({ ...common, ...called });
  expect(server.attributes).toEqual({
    ...common,
    [names.ATTR_NETWORK_PEER_ADDRESS]: "127.0.0.1",
    [names.ATTR_NETWORK_PEER_PORT]: expect.any(Number),
  });

  const { resourceMetrics } = await reader.collect();
  const recorded = resourceMetrics.scopeMetrics[0].metrics.map(({ descriptor, dataPoints }) => {
    const [{ attributes, value }] = dataPoints;
    expect(value.buckets.boundaries).toHaveLength(14);
    const [seconds, nanoseconds] = (descriptor.name.includes("client") ? client : server).duration;
    expect(value.sum).toBeLessThan(seconds + nanoseconds / 1e9 + 1);
    return [descriptor.name, descriptor.unit, value.count, attributes];
  });
  expect(recorded).toEqual([
    [names.METRIC_RPC_CLIENT_CALL_DURATION, "s", 1, { ...common, ...called }],
    [names.METRIC_RPC_SERVER_CALL_DURATION, "s", 1, common],
  ]);
});

test("an onward call continues the trace, with the baggage that the handler has then", async () => {
  const back = await tracedLab({ read: (_key, { metadata }) => metadata.baggage ?? "none" });
  const { stub } = await tracedLab({
    async echo(_text, call) {
      const onward = () => withOptions(back.stub, call).read("");
      const without = propagation.deleteBaggage(context.active());
      const user = propagation.getActiveBaggage().getEntry("user").value;
      return `${user} ${await context.with(without, onward)}`;
    },
  });
  const baggage = propagation.createBaggage({ user: { value: "ada" } });
  const withBaggage = propagation.setBaggage(context.active(), baggage);
  expect(await context.with(withBaggage, () => stub.echo(""))).toBe("ada none");
  const [front, onward] = [await spansOf("echo"), await spansOf("read")];
  expect(parentOf(onward.client)).toBe(idOf(front.server));
  expect(parentOf(onward.server)).toBe(idOf(onward.client));
});

test.each(["handlers", "an endpoint"])("calls to %s keep their traces apart", async (kind) => {
  async function echo() {
    await new Promise(setImmediate);
    return trace.getActiveSpan().spanContext().traceId;
  }
  const server = service(traced);
  if (kind === "handlers") server.serve(LabProtocol, { echo });
  else await server.start(Object.assign(new (class extends RpcEndpoint {})(LabProtocol), { echo }));
  const { address } = await server.listen();
  const [stub, untraced] = [service(traced), service()].map((it) =>
    it.connect(LabProtocol, address),
  );
  const isInOwnTrace = (target) =>
    tracer.startActiveSpan(
      "root",
      async (it) => (await target.echo("")) === it.spanContext().traceId,
    );
  const results = await Promise.all([stub, stub, untraced, stub].map(isInOwnTrace));
  expect(results).toEqual([true, true, false, true]);
});

const fail = (error) => () => Promise.reject(error);
const INTERNAL = ["INTERNAL", "INTERNAL", true];

test.each([
  ["a declared error", fail(new Rejected("no")), [undefined, "Rejected", true], undefined],
  ["a fault", fail(new TypeError("oops")), INTERNAL, ["INTERNAL", "TypeError", true]],
  ["a thrown string", fail("oops"), INTERNAL, ["INTERNAL", "_OTHER", true]],
  [
    "a code that blames the caller",
    fail(new RpcError("NOT_FOUND", "no")),
    ["NOT_FOUND", "NOT_FOUND", true],
    ["NOT_FOUND", undefined, false],
  ],
  ["a failed onward call", async () => (await lab({})).stub.read(""), INTERNAL, INTERNAL],
])("%s", async (_name, echo, onClient, onServer) => {
  const { stub } = await tracedLab({ echo });
  await expect(stub.echo("")).rejects.toThrow();
  const { client, server } = await spansOf("echo");
  expect([outcomeOf(client), outcomeOf(server)]).toEqual([onClient, onServer ?? onClient]);
});

test("a cancelled call ends its spans, though its handler never does", async () => {
  const controller = new AbortController();
  const { stub } = await tracedLab({ echo: () => (controller.abort(), gate().opened) });
  await expect(withOptions(stub, { signal: controller.signal }).echo("")).rejects.toThrow();
  const { client, server } = await spansOf("echo");
  expect(outcomeOf(client)).toEqual(["CANCELLED", "CANCELLED", true]);
  expect(outcomeOf(server)).toEqual(["CANCELLED", undefined, false]);
});

test("a tell and an upload are traced", async () => {
  const upload = async (chunks) => {
    let count = 0;
    for await (const chunk of chunks) count += chunk.length;
    return count;
  };
  const { stub } = await tracedLab({ note() {}, upload });
  stub.note("");
  expect(await stub.upload([new Uint8Array(2), new Uint8Array(3)])).toBe(5);
  for (const { client, server } of [await spansOf("note"), await spansOf("upload")]) {
    expect(parentOf(server)).toBe(idOf(client));
    expect([client, server].map((span) => outcomeOf(span)[0])).toEqual(["OK", "OK"]);
  }
});

test("a stream's spans last until its end, and its handler runs within", async () => {
  const last = gate();
  const { stub } = await tracedLab({
    async *chat() {
      yield activeId();
      await last.opened;
      yield activeId();
    },
  });
  const seen = [];
  for await (const id of stub.chat([])) {
    if (seen.push(id) === 1) expect(exporter.getFinishedSpans()).toEqual([]);
    last.open();
  }
  const { client, server } = await spansOf("chat");
  expect(seen).toEqual([idOf(server), idOf(server)]);
  expect([client, server].map((span) => outcomeOf(span)[0])).toEqual(["OK", "OK"]);
});

test("a reader that leaves a stream is no error", async () => {
  const { stub } = await tracedLab({
    async *chat() {
      yield "a";
      await gate().opened;
    },
  });
  for await (const line of stub.chat([])) if (line === "a") break;
  const { client, server } = await spansOf("chat");
  expect([client, server].map(outcomeOf)).toEqual(Array(2).fill(["CANCELLED", undefined, false]));
});

test.each([
  ["throws", () => Promise.reject(new Rejected("no")), [undefined, "Rejected", true]],
  ["gives a bad item", () => "no bytes", INTERNAL, ["INTERNAL", "EncodeError", true]],
])("a stream that %s fails both spans", async (_name, second, outcome, onServer = undefined) => {
  const { stub } = await tracedLab({
    async *download() {
      yield new Uint8Array(1);
      yield second();
    },
  });
  const read = async () => {
    for await (const chunk of stub.download(2)) expect(chunk).toHaveLength(1);
  };
  await expect(read()).rejects.toThrow();
  const { client, server } = await spansOf("download");
  expect([client, server].map(outcomeOf)).toEqual([outcome, onServer ?? outcome]);
});

test("a call that never starts, and a result that cannot be sent, fail the server's span", async () => {
  const { stub } = await tracedLab({ read: () => 5 });
  await expect(stub.read("")).rejects.toThrow();
  expect(outcomeOf((await spansOf("read")).server)).toEqual(["INTERNAL", "EncodeError", true]);
  await expect(stub.echo("")).rejects.toThrow();
  const refused = exporter.getFinishedSpans().filter(({ name }) => name === "_OTHER");
  expect(refused.map(outcomeOf)).toEqual([["UNIMPLEMENTED", "UNIMPLEMENTED", true]]);
});

test("a call within one service has no network attributes", async () => {
  const rpc = service(traced);
  const endpoint = rpc.serve(LabProtocol, { echo: (text) => text });
  await rpc.connect(LabProtocol, endpoint.getAddress()).echo("");
  const { client, server } = await spansOf("echo");
  expect(parentOf(server)).toBe(idOf(client));
  expect(server.attributes).toEqual(client.attributes);
});

test("a call is traced before its stub's resolver has given an address", async () => {
  const { address, client: rpc } = await tracedLab({ echo: (text) => text });
  const stub = rpc.connect(LabProtocol, async () => [address]);
  expect(await stub.echo("a")).toBe("a");
  const { client, server } = await spansOf("echo");
  expect(parentOf(server)).toBe(idOf(client));
  expect(client.attributes).not.toHaveProperty([names.ATTR_SERVER_ADDRESS]);
});
