/** Which version of an installed package a copy of the project asks for. */
import { join, sep } from "node:path";
import { parse } from "jsonc-parser";
import { isJsonObject, type Json, type JsonObject } from "../../codec/json.js";
import { textOf } from "../paths.js";

const NPM_LOCKS = ["npm-shrinkwrap.json", "package-lock.json"];
const TEXT_LOCKS = ["pnpm-lock.yaml", "yarn.lock", "bun.lock"];
export const PIN_FILES = ["package.json", ...NPM_LOCKS, ...TEXT_LOCKS];

export interface Package {
  /** As it is imported. */
  readonly name: string;
  readonly folder: string;
}

interface Pins {
  /** What the nearest package.json that depends on it asks for. */
  readonly range: string | undefined;
  /** Its versions in the nearest lock file that has any. */
  readonly versions: string[];
  /** What npm's lock file says of its content, which may change under one version. */
  readonly digests: string[];
}

export function packageOf(file: string): Package | undefined {
  const parts = file.split(sep);
  const start = parts.lastIndexOf("node_modules") + 1;
  const end = start + (parts[start]?.startsWith("@") ? 2 : 1);
  if (start === 0) return undefined;
  return { name: parts.slice(start, end).join("/"), folder: parts.slice(0, end).join(sep) };
}

export function installedVersion({ folder }: Package): string | undefined {
  const { version } = readObject(join(folder, "package.json"));
  return typeof version === "string" ? version : undefined;
}

/** @param folders A project's folder and those above it, the nearest first. */
export function pinsOf(name: string, folders: readonly string[]): Pins {
  const range = folders
    .map((folder) => readObject(join(folder, "package.json")))
    .flatMap((it) => [it.dependencies, it.devDependencies, it.optionalDependencies])
    .map((section) => objectOf(section)[name])
    .find((it) => typeof it === "string");
  for (const folder of folders) {
    const entries = NPM_LOCKS.flatMap((lock) => npmEntries(name, readObject(join(folder, lock))));
    const versions = [
      ...entries.flatMap(({ version }) => (typeof version === "string" ? version : [])),
      ...TEXT_LOCKS.flatMap((lock) => versionsInText(name, textOf(join(folder, lock)))),
    ];
    const digests = entries.map(({ integrity, resolved }) => String(integrity ?? resolved));
    if (versions.length > 0) return { range, versions: [...new Set(versions)].sort(), digests };
  }
  return { range, versions: [], digests: [] };
}

function npmEntries(name: string, lock: JsonObject): JsonObject[] {
  if (!lock.packages)
    return [objectOf(objectOf(lock.dependencies)[name])].filter((it) => it.version);
  return Object.entries(objectOf(lock.packages))
    .filter(([path]) => `/${path}`.endsWith(`/node_modules/${name}`))
    .map(([, entry]) => objectOf(entry));
}

/** pnpm and Bun write `name@1.2.3`. Yarn writes `name@range:`, and the version on the next line. */
function versionsInText(name: string, text = ""): string[] {
  const escaped = name.replace(/[^\w@/-]/g, "\\$&");
  const version = String.raw`(\d+\.\d+\.\d+[\w.+-]*)`;
  const yarn = String.raw`^"?${escaped}@.*:\n +version:? "?${version}`;
  const others = String.raw`(?:^  ['"]?/?|: \[")${escaped}[@/]${version}`;
  const matches = text.matchAll(new RegExp(`${yarn}|${others}`, "gm"));
  return [...matches].map(([, first, second]) => (first ?? second)!);
}

function readObject(path: string): JsonObject {
  return objectOf(parse(textOf(path) ?? "") as Json | undefined);
}

function objectOf(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}
