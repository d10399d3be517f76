import { toError } from "../../runtime/base/errors.js";
import { performance } from "../../runtime/base/platform.js";
import type { Report } from "../../runtime/base/report.js";
import type { BindingOptions, CallError } from "../../runtime/server/calls/binding.js";
import type { ServerCall } from "../../runtime/server/calls/call.js";
import { contextOf } from "../endpoints/context.js";
import type { EndedCall, Interceptor } from "./interceptor.js";

/** Tells the interceptors' `onEnd` how each call of an endpoint ended. */
export function endReporter(
  interceptors: readonly Interceptor[],
  report: Report,
): BindingOptions["onCallEnd"] {
  const hooks = interceptors.flatMap(({ onEnd }) => onEnd ?? []);
  if (hooks.length === 0) return undefined;
  return (call, error) => {
    const isTask = call.route.method.index >= call.session.binding.protocol.methods.length;
    // A resend that got the first attempt's reply is the same call, and that has been reported.
    if (isTask || (call.startedAt < 0 && call.hasRun)) return;
    const ended = describeEnd(call, error);
    const tell = async (hook: (call: EndedCall) => unknown): Promise<unknown> => hook(ended);
    call.asyncContext.runInAsyncScope(() => {
      for (const hook of hooks) tell(hook).catch((fault: unknown) => report(fault, call.source));
    });
  };
}

function describeEnd(call: ServerCall, error: CallError | undefined): EndedCall {
  const { route, session, arrivedAt, startedAt } = call;
  const now = performance.now();
  const status = statusOf(call, error);
  return {
    protocol: session.binding.protocol.name,
    method: route.method.name,
    kind: route.method.kind,
    code: status.code,
    outcome: status.outcome,
    error: status.error,
    queueMs: (startedAt < 0 ? now : startedAt) - arrivedAt,
    handlingMs: startedAt < 0 ? 0 : now - startedAt,
    context: contextOf(call),
  };
}

function statusOf(
  call: ServerCall,
  error: CallError | undefined,
): Pick<EndedCall, "code" | "outcome" | "error"> {
  const outcome = call.hasRun ? "executed" : "not-executed";
  if (error === undefined) return { code: "OK", outcome, error: undefined };
  if ("declared" in error) return { code: "DECLARED_ERROR", outcome, error: error.declared };
  return { code: error.code, outcome: error.outcome, error: error.cause ?? toError(error) };
}
