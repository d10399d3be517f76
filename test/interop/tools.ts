/** The programs of other languages. One that is missing fails with the command that installs it. */
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { root } from "../cli/project.js";

const JAVA_SOURCES = join(root, "test/interop/java");
export const SCRATCH = join(root, ".tmp/interop");
mkdirSync(SCRATCH, { recursive: true });

const JDK = "sudo apt-get install default-jdk-headless maven";
const INSTALL = {
  java: JDK,
  javac: JDK,
  mvn: JDK,
  go: "sudo apt-get install golang",
  python3: "sudo apt-get install python3 python3-pip",
  chromium: "sudo apt-get install chromium",
};

/** The program's path. */
export function find(program: keyof typeof INSTALL): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = folders.map((folder) => join(folder, program)).find((file) => existsSync(file));
  if (found === undefined) throw new Error(`${program} is missing. Run: ${INSTALL[program]}`);
  return found;
}

/** Resolves to the program's standard output. */
export async function run(
  program: keyof typeof INSTALL,
  args: string[],
  { cwd = root, input = "", env = process.env } = {},
) {
  const running = promisify(execFile)(find(program), args, { cwd, env, maxBuffer: 2 ** 28 });
  // A program that fails leaves its input unread, and is reported by its exit code.
  running.child.stdin!.on("error", () => {}).end(input);
  try {
    return (await running).stdout;
  } catch (cause) {
    throw new Error(`${program} failed:\n${cause.stderr}${String(cause.stdout).slice(-2000)}`, {
      cause,
    });
  }
}

/** The arguments for `java` that run a class of java/ with the jars of a profile in its pom.xml. */
export async function javaArguments(profile: string, className: string): Promise<string[]> {
  const source = join(JAVA_SOURCES, `${className}.java`);
  const hash = createHash("md5")
    .update(readFileSync(source))
    .update(readFileSync(join(JAVA_SOURCES, "pom.xml")));
  const classes = join(SCRATCH, `${profile}-${hash.digest("hex")}`);
  const jars = await jarsOf(profile, `${classes}.jars`);
  if (!existsSync(join(classes, `${className}.class`))) {
    await run("javac", ["-cp", jars, "-d", classes, source]);
  }
  return ["-XX:TieredStopAtLevel=1", "-cp", classes + delimiter + jars, className];
}

/** Maven takes seconds even with nothing to download, so its answer is kept in `file`. */
async function jarsOf(profile: string, file: string): Promise<string> {
  const read = () => readFileSync(file, "utf8").trim();
  if (!existsSync(file) || !read().split(delimiter).every(existsSync)) {
    const goal = ["dependency:build-classpath", `-Dmdep.outputFile=${file}`];
    await run("mvn", ["--batch-mode", "--quiet", `-P${profile}`, ...goal], { cwd: JAVA_SOURCES });
  }
  return read();
}

/** The folder with Apache's package, for PYTHONPATH. */
export function pythonPackages(folder = ".tmp/python"): string {
  if (existsSync(join(root, folder, "avro"))) return join(root, folder);
  const install = `python3 -m pip install --target ${folder} -r test/interop/peers/requirements.txt`;
  throw new Error(`Python's avro is missing. Run: ${install}`);
}

/** A file that holds `text`, for a peer to read. */
export function fileWith(text: string): string {
  const file = join(SCRATCH, `${createHash("md5").update(text).digest("hex")}.avpr`);
  if (!existsSync(file)) writeFileSync(file, text);
  return file;
}
