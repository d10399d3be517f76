/** Changes to protocols and their methods. */
import { findBranch, matches } from "../../codec/resolution/rules.js";
import type { NamedSchema, UnionSchema } from "../../codec/resolution/schema.js";
import type { Location } from "../diagnostics.js";
import type { Message, Protocol } from "../model/modules.js";
import { fullName, isStream, wireOf } from "../model/types.js";
import { keepName, structureOf } from "./advice.js";
import { indexBy } from "./counterparts.js";
import { compareFields } from "./fields.js";
import type { Change, Party } from "./findings.js";
import { Flow, type Comparison, type Site } from "./flow.js";
import { compareSites } from "./types.js";
import type { Version } from "./version.js";

const BOTH: Party[] = ["old-client", "new-client"];

/** Two versions of a method. */
interface MethodPair {
  /** `Bank.withdraw`. */
  readonly name: string;
  readonly before: Message;
  readonly after: Message;
}

/** Returns the flows of the calls, which know the types that they have been through. */
export function compareProtocols(comparison: Comparison): Flow[] {
  const requests = [
    new Flow(comparison, { writes: "old", party: "old-client" }),
    new Flow(comparison, { writes: "new", party: "new-client" }),
  ];
  const replies = [
    new Flow(comparison, { writes: "new", party: "old-client" }),
    new Flow(comparison, { writes: "old", party: "new-client" }),
  ];
  for (const [before, after] of pairProtocols(comparison)) {
    for (const method of pairMethods(comparison, before, after)) {
      compareKinds(comparison, method);
      for (const flow of requests) compareRequests(flow, method);
      if (method.before.oneWay || method.after.oneWay) continue;
      for (const flow of replies) compareReplies(flow, method);
    }
  }
  return [...requests, ...replies];
}

function pairProtocols({ before, after, findings }: Comparison): [Protocol, Protocol][] {
  const findByName = indexBy(after.protocols, (protocol) => [fullName(protocol)]);
  const oldNames = new Set(before.protocols.map(fullName));
  const added = after.protocols.filter((protocol) => !oldNames.has(fullName(protocol)));
  return before.protocols.flatMap((old): [Protocol, Protocol][] => {
    const name = fullName(old);
    const same = findByName(name, old.location);
    if (same) return [[old, same]];
    const renamed = added.find((protocol) => looksAlike(old, protocol));
    if (!renamed) {
      const help = "keep serving it until no client calls it";
      findings.add(error(old.location, `protocol "${name}" was removed`, help), "old-client");
      return [];
    }
    const { location } = renamed;
    const message = `protocol "${name}" was renamed to "${fullName(renamed)}", and a server with several endpoints finds one by that name`;
    const report = after.protocols.length > 1 ? error : warning;
    findings.add(report(location, message, keepName(location, name)), ...BOTH);
    return [[old, renamed]];
  });
}

function looksAlike(before: Protocol, after: Protocol): boolean {
  const names = new Set(after.messages.map(({ name }) => name));
  const shared = before.messages.filter(({ name }) => names.has(name));
  return before.name === after.name || 2 * shared.length > before.messages.length;
}

function pairMethods({ findings }: Comparison, before: Protocol, after: Protocol): MethodPair[] {
  const pairs: MethodPair[] = [];
  const added = new Map(after.messages.map((message) => [message.name, message]));
  const removed = before.messages.filter((old) => {
    const message = added.get(old.name);
    if (message) pairs.push({ name: `${after.name}.${old.name}`, before: old, after: message });
    return !added.delete(old.name);
  });
  for (const old of removed) {
    const subject = `method "${after.name}.${old.name}"`;
    const help = "keep it, marked as deprecated, until no client calls it";
    const renamed = [...added.values()].find((other) => signature(other) === signature(old));
    if (renamed) {
      added.delete(renamed.name);
      const message = `${subject} was removed, or renamed to "${renamed.name}"`;
      const fix = `${keepName(renamed.location, old.name)}; or ${help}`;
      findings.add(error(renamed.location, message, fix), ...BOTH);
    } else findings.add(error(after.location, `${subject} was removed`, help), "old-client");
  }
  for (const { name, location } of added.values()) {
    const message = `new method "${after.name}.${name}" is unknown to an old server`;
    const help = "upgrade every server before a client calls it";
    findings.add(warning(location, message, help), "new-client");
  }
  return pairs;
}

function signature({ parameters, response }: Message): string {
  return [
    ...parameters.map(({ name, type }) => `${name} ${wireOf(type).kind}`),
    wireOf(response).kind,
  ].join();
}

function compareKinds({ findings }: Comparison, { name, before, after }: MethodPair): void {
  const { location } = after;
  const help = "keep the old method, and add the new one under another name";
  if (before.oneWay !== after.oneWay) {
    const [from, to] = [before, after].map(({ oneWay }) => (oneWay ? "a one-way tell" : "an ask"));
    const message = `method "${name}" changed from ${from} to ${to}`;
    findings.add(error(location, message, help), ...BOTH);
  }
  if (streamsOf(before) !== streamsOf(after)) {
    const message = `method "${name}" changed what it streams, so a whole stream may have to fit in one message`;
    findings.add(warning(location, message, help), ...BOTH);
  }
  if (before.retry === "idempotent" && after.retry !== "idempotent") {
    const message = `method "${name}" is no longer idempotent, but old clients still retry it`;
    findings.add(warning(location, message, help), "old-client");
  }
}

function streamsOf({ parameters, response }: Message): string {
  return [isStream(response), parameters.some(({ type }) => isStream(type))].join();
}

function compareRequests(flow: Flow, { name, before, after }: MethodPair): void {
  const sites = compareFields(flow, {
    noun: "parameter",
    name,
    location: after.location,
    before: flow.before.requestOf(before),
    after: flow.after.requestOf(after),
  });
  compareSites(flow, sites);
}

function compareReplies(flow: Flow, method: MethodPair): void {
  const result: Site = {
    label: `the result of "${method.name}"`,
    location: method.after.location,
    before: flow.before.schemaOf(method.before.response),
    after: flow.after.schemaOf(method.after.response),
  };
  compareSites(flow, [result, ...pairErrors(flow, method)]);
}

/** Reports the errors that only the server declares, and returns the others. */
function pairErrors(flow: Flow, { name, before, after }: MethodPair): Site[] {
  const { location } = after;
  const [thrown, known] = flow.orient(errorsOf(flow.before, before), errorsOf(flow.after, after));
  return (thrown.branches as NamedSchema[]).flatMap((writer) => {
    const isRenamed = (other: NamedSchema): boolean =>
      matches(other, writer) ||
      (!flow.reader.defines(writer.name) &&
        !flow.writer.defines(other.name) &&
        structureOf(other) === structureOf(writer));
    const reader =
      known.branches[findBranch(writer, known)] ??
      (known.branches as NamedSchema[]).find(isRenamed);
    if (reader) {
      const [old, current] = flow.orient(writer, reader);
      return { label: `an error of "${name}"`, location, before: old, after: current };
    }
    const [change, help] = flow.writerIsNew
      ? ["has the new", "upgrade every client before a server throws it, or use an existing error"]
      : ["no longer declares the", "keep declaring it for as long as an old server can throw it"];
    flow.report("error", location, `method "${name}" ${change} error "${writer.name}"`, help);
    return [];
  });
}

function errorsOf(version: Version, { errors }: Message): UnionSchema {
  return { kind: "union", branches: errors.map((type) => version.schemaOf(type)) };
}

function error(location: Location, message: string, help: string): Change {
  return { severity: "error", location, message, help };
}

function warning(location: Location, message: string, help: string): Change {
  return { severity: "warning", location, message, help };
}
