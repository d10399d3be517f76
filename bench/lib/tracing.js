/** OpenTelemetry's SDK with every span sampled and batched. Only the export itself is left out. */
import { metrics } from "@opentelemetry/api";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { openTelemetry } from "rpcgen/otel";

class IdleReader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

const exporter = { export: (_spans, done) => done({ code: 0 }), async shutdown() {} };
new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] }).register();
metrics.setGlobalMeterProvider(new MeterProvider({ readers: [new IdleReader()] }));

export const interceptor = openTelemetry();
