import { execFileSync, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { checkAgainst } from "../../src/compiler/compatibility/check.js";
import { writeFiles, type Files } from "./support.js";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

export const bank = (fields = "", methods = "") =>
  `protocol Bank {\n  record Account {\n    string id;${fields}\n  }\n  Account find(string id);${methods}\n}\n`;
export const OLD = bank();
export const BROKEN = bank("\n    long cents;");
export const NO_DEFAULT = 'new field "Account.cents" has no default';

export function breaking(cwd: string, args: string[], env = {}) {
  const options = { cwd, encoding: "utf8", env: { ...process.env, ...env } } as const;
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [CLI, "breaking", ...args],
    options,
  );
  return { status, stdout, stderr };
}

export async function messagesOf(against: string, options) {
  const { errors, findings } = await checkAgainst(against, options);
  return [...errors, ...findings].map(({ message }) => message);
}

export function git(cwd: string, ...args: string[]): string {
  const settings = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"];
  const options = [...settings, "protocol.file.allow=always"].flatMap((it) => ["-c", it]);
  return execFileSync("git", [...options, ...args], { cwd, encoding: "utf8", stdio: "pipe" });
}

export function repository(files: Files): string {
  const root = writeFiles(files);
  git(root, "init", "--initial-branch=main");
  git(root, "add", ".");
  git(root, "commit", "--message=First");
  return root;
}
