import type { Build } from "../compiler/build.js";
import type { Diagnostic, Diagnostics } from "../compiler/diagnostics.js";
import { displayPath, formatDiagnostics } from "../compiler/format-diagnostics.js";

export function printDiagnostics(diagnostics: readonly Diagnostic[]): void {
  const { stderr } = process;
  const color = stderr.isTTY && stderr.hasColors();
  stderr.write(formatDiagnostics(diagnostics, { cwd: process.cwd(), color }));
}

/** For a command whose result is a document. Without one, it has failed. */
export function printDocument(text: string | undefined, { all }: Diagnostics): void {
  printDiagnostics(all);
  if (text === undefined) process.exitCode = 1;
  else process.stdout.write(`${text}\n`);
}

/** Diagnostics go to standard error, and one line on what was done to standard output. */
export function printBuild({ diagnostics, plan, settings }: Build): void {
  printDiagnostics(diagnostics);
  if (!plan) return;
  const out = displayPath(settings.out, settings.cwd);
  const { write, remove, unchanged } = plan;
  const counts = { written: write.size, removed: remove.length, unchanged: unchanged.length };
  const parts = Object.entries(counts).flatMap(([what, n]) => (n > 0 ? `${n} ${what}` : []));
  console.log(
    write.size + remove.length > 0 ? `${out}: ${parts.join(", ")}` : `${out}: up to date`,
  );
}

/** Says why a command failed, and makes its exit code 1. */
export function printFailure(message: string, help?: string): void {
  process.stderr.write(defuse(`rpcgen: error: ${message}\n${help ? `  help: ${help}\n` : ""}`));
  process.exitCode = 1;
}

export function printRemoteText(text: string): void {
  process.stdout.write(`${defuse(text)}\n`);
}

/** Waits until the output has been taken. False if its reader has left, as `head` does. */
export function isOutputRead(): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write("", (error) => resolve(!error)));
}

/** A server's text must not drive the terminal. The escapes are JSON's, so JSON stays the same. */
function defuse(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
