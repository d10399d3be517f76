import { textOf } from "../runtime/base/errors.js";
import { escapeControls, type ErrorSource, type Report } from "../runtime/base/report.js";

/** Calls `onError`. A fault in that hook must not break a connection or the dispatch loop. */
export function reportingTo(onError: (error: Error, source: ErrorSource) => void): Report {
  return (thrown, source) => {
    const error =
      thrown instanceof Error
        ? thrown
        : new Error("a value that is no Error was thrown", { cause: thrown });
    new Promise((resolve) => resolve(onError(error, source))).catch((fault: unknown) =>
      logError(new Error("onError threw", { cause: fault }), source),
    );
  };
}

/** The default `onError`. An error may quote a peer, whose text must not pass for a line of the log. */
export function logError(error: Error, { method }: ErrorSource): void {
  const label = method ? `rpcgen: ${escapeControls(method)}:` : "rpcgen:";
  const chain = causesOf(error);
  const isPlain = chain.map(textOf).every((text) => text === escapeControls(text));
  console.error("%s", label, isPlain ? error : chain.map(escapedStack).join("\n  caused by "));
}

function causesOf(error: unknown): unknown[] {
  const chain = new Set([error]);
  for (const link of chain) {
    const { cause, errors } = Object(link) as { cause?: unknown; errors?: unknown };
    if (cause !== undefined) chain.add(cause);
    if (Array.isArray(errors)) for (const inner of errors) chain.add(inner);
  }
  return [...chain];
}

function escapedStack(error: unknown): string {
  const message = textOf(error);
  const { name = "Error", stack = "" } = Object(error) as Partial<Error>;
  const at = stack.indexOf(message);
  const frames = at < 0 ? "" : stack.slice(at + message.length);
  return escapeControls(`${name}: ${message}`) + frames.replace(/^.*/, "");
}
