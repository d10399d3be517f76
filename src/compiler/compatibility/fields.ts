/** Changes to the fields of a record, and to the parameters of a method. */
import { encodeDefault } from "../../codec/resolution/defaults.js";
import { pairFields } from "../../codec/resolution/rules.js";
import type { RecordSchema, SchemaField } from "../../codec/resolution/schema.js";
import type { Location } from "../diagnostics.js";
import { addDefault, fixRename, structureOf } from "./advice.js";
import type { Flow, Site } from "./flow.js";

interface FieldOwner {
  readonly noun: "field" | "parameter";
  readonly name: string;
  /** In the new version. */
  readonly location: Location;
  readonly before: RecordSchema;
  readonly after: RecordSchema;
}

/** Reports the fields that one version lacks, and returns those that the reader takes. */
export function compareFields(flow: Flow, owner: FieldOwner): Site[] {
  const [writer, reader] = flow.orient(owner.before, owner.after);
  const sources = pairFields(writer, reader);
  const taken = new Set(sources);
  const dropped = writer.fields.filter((field) => !taken.has(field));
  const unfilled = reader.fields.filter((_, index) => !sources[index]);
  const renames = guessRenames(owner);
  for (const field of unfilled) {
    const rename = renames.get(field);
    if (rename) reportRename(flow, owner, rename);
    else if (!encodeDefault(field)) reportMissing(flow, owner, field);
  }
  if (owner.noun === "parameter") {
    for (const field of dropped) if (!renames.has(field)) reportIgnored(flow, owner, field);
  }
  return reader.fields.flatMap((field, index) => {
    const source = sources[index];
    if (!source) return [];
    const [before, after] = flow.orient(source, field);
    const location = locate(flow, after);
    return { label: label(owner, after), location, before: before.type, after: after.type };
  });
}

type FieldRename = [before: SchemaField, after: SchemaField];

/** Pairs old and new fields that an alias joins or that look alike. Both fields are keys. */
function guessRenames({ before, after }: FieldOwner): Map<SchemaField, FieldRename> {
  const renames = new Map<SchemaField, FieldRename>();
  const oldNames = new Set(before.fields.map(({ name }) => name));
  const sources = pairFields(before, after);
  const taken = new Set(sources);
  const lost = before.fields.filter((field) => !taken.has(field));
  const isOnlyChange = lost.length === 1 && sources.filter((source) => !source).length === 1;
  after.fields.forEach((field, index) => {
    if (oldNames.has(field.name)) return;
    const other = isOnlyChange ? lost[0] : before.fields[index];
    const isAlike =
      other && !taken.has(other) && structureOf(other.type) === structureOf(field.type);
    const source = sources[index] ?? (isAlike ? other : undefined);
    if (source) renames.set(source, [source, field]).set(field, [source, field]);
  });
  return renames;
}

function reportRename(flow: Flow, owner: FieldOwner, [before, after]: FieldRename): void {
  const location = locate(flow, after);
  const isAliased = after.aliases.includes(before.name);
  const [, read] = flow.orient(before, after);
  const verb = isAliased ? "was" : "was removed, or";
  const message = `${label(owner, before)} ${verb} renamed to "${after.name}"`;
  const fix = fixRename(location, { from: before.name, to: after.name, isAliased });
  if (encodeDefault(read)) {
    flow.report("warning", location, `${message}, so a default replaces its value`, fix);
  } else {
    const otherwise = isAliased ? "" : ". If the two are unrelated, add a default to each";
    flow.report("error", location, message, fix + otherwise);
  }
}

function reportMissing(flow: Flow, owner: FieldOwner, field: SchemaField): void {
  if (flow.writerIsNew) {
    const message = `${label(owner, field)} was removed, and had no default`;
    const help = "keep it and add a default; remove it in a later release";
    flow.report("error", owner.location, message, help);
  } else {
    const location = locate(flow, field);
    const message = `new ${label(owner, field)} has no default`;
    flow.report("error", location, message, addDefault(location));
  }
}

/** Unlike a skipped field, an ignored parameter may make a call do the wrong thing. */
function reportIgnored(flow: Flow, owner: FieldOwner, field: SchemaField): void {
  if (flow.writerIsNew) {
    const message = `new ${label(owner, field)} is ignored by an old server`;
    const help = "upgrade every server before a client relies on it";
    flow.report("warning", locate(flow, field), message, help);
  } else {
    const message = `removed ${label(owner, field)} is ignored by a new server`;
    flow.report("warning", owner.location, message, "make sure that no old client relies on it");
  }
}

function label({ noun, name }: FieldOwner, field: SchemaField): string {
  return noun === "field"
    ? `field "${name}.${field.name}"`
    : `parameter "${field.name}" of "${name}"`;
}

function locate(flow: Flow, newField: SchemaField): Location {
  return flow.after.fieldOf(newField).location;
}
