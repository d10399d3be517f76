import { basename } from "node:path";
import { append, groupBy, reachable } from "../collections.js";
import type { Diagnostics } from "../diagnostics.js";
import { describePlace } from "../positions.js";
import type { Files } from "./files.js";
import type { Resolver } from "./resolver.js";
import { signature } from "./signature.js";
import { type Definition, type Document, referencesIn, referencesOf } from "./syntax.js";

type User = Definition | Document;

/**
 * Unrelated files may give one name to different types. A file that reaches two of them could not
 * be written as Avro JSON, and is an error.
 */
export function checkConflicts(files: Files, resolver: Resolver, diagnostics: Diagnostics): void {
  let users: Map<User, User[]> | undefined;
  for (const [name, definitions] of resolver.byName) {
    if (definitions.length === 1) continue;
    const variants = groupBy(definitions, signature);
    if (variants.size === 1) continue;
    const graph = (users ??= usersOf(files, resolver));
    const claimed = new Map<User, Definition>();
    for (const definition of [...variants.values()].flat()) {
      const isOpen = (user: User): boolean => !claimed.has(user);
      const reached = reachable<User>([definition], (it) => (isOpen(it) && graph.get(it)) || []);
      const differs = (user: User): boolean =>
        !isOpen(user) && signature(claimed.get(user)!) !== signature(definition);
      const meeting = [...reached].find(differs);
      for (const user of reached) if (isOpen(user)) claimed.set(user, definition);
      if (!meeting) continue;
      const { path } = "source" in meeting ? meeting.source : meeting.location.file;
      const other = describePlace(claimed.get(meeting)!, definition);
      diagnostics.error(
        definition.location,
        `"${name}" is defined differently at ${other}, and ${basename(path)} needs both`,
        "make them the same, or rename one",
      );
    }
  }
}

function usersOf(files: Files, resolver: Resolver): Map<User, User[]> {
  const users = new Map<User, User[]>();
  const link = (used: User | undefined, user: User): void => used && append(users, used, user);
  for (const document of files.documents) {
    for (const imported of files.importsOf(document)) link(imported, document);
    for (const reference of referencesOf(document)) link(resolver.targets.get(reference), document);
    for (const definition of resolver.definedIn(document)) {
      link(definition, document);
      for (const reference of referencesIn(definition)) {
        link(resolver.targets.get(reference), definition);
      }
    }
  }
  return users;
}
