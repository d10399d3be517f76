/** Words for types, and for fixes in the syntax of the file that needs them. */
import { logicalOf, unqualified, type Schema } from "../../codec/resolution/schema.js";
import type { Location } from "../diagnostics.js";

const MAX_BRANCHES = 5;

export function describeType(schema: Schema, maxBranches = MAX_BRANCHES): string {
  const describe = (part: Schema): string => describeType(part, maxBranches);
  const logical = logicalOf(schema);
  if (logical?.precision) {
    const carrier = schema.kind === "fixed" ? ` in ${schema.name}(${schema.size})` : "";
    return `decimal(${logical.precision},${logical.scale})${carrier}`;
  }
  switch (schema.kind) {
    case "array":
      return `array<${describe(schema.items)}>`;
    case "map":
      return `map<${describe(schema.values)}>`;
    case "union": {
      const more = schema.branches.length > maxBranches ? ["…"] : [];
      return [...schema.branches.slice(0, maxBranches).map(describe), ...more].join(" | ");
    }
    case "fixed":
      return `fixed ${schema.name}(${schema.size})${logical ? ` as ${logical.name}` : ""}`;
    case "record":
    case "enum":
      return `${schema.kind} ${schema.name}`;
    default:
      return logical?.name ?? schema.kind;
  }
}

/** A type's field names, symbols or size. Equal structures suggest a rename. */
export function structureOf(schema: Schema): string {
  if (schema.kind === "record") return `record ${schema.fields.map(({ name }) => name).join()}`;
  if (schema.kind === "enum") return `enum ${schema.symbols.join()}`;
  return schema.kind === "fixed" ? `fixed ${schema.size}` : describeType(schema);
}

function syntaxOf({ file }: Location): "typescript" | "idl" | "json" {
  if (/\.[cm]?tsx?$/i.test(file.path)) return "typescript";
  return /\.avdl$/i.test(file.path) ? "idl" : "json";
}

export function isTypeScript(location: Location): boolean {
  return syntaxOf(location) === "typescript";
}

export function addDefault(location: Location): string {
  return isTypeScript(location)
    ? "add a default with `@default`, or make it optional"
    : "add a default";
}

function addAlias(location: Location, name: string): string {
  const forms = {
    typescript: `@alias ${name}`,
    idl: `@aliases(["${name}"])`,
    json: `"aliases": ["${name}"]`,
  };
  return `add \`${forms[syntaxOf(location)]}\``;
}

export function keepName(location: Location, name: string): string {
  return isTypeScript(location)
    ? `keep the old name on the wire with \`@name ${unqualified(name)}\``
    : `keep the name "${name}"`;
}

interface Rename {
  readonly from: string;
  readonly to: string;
  /** Whether the new version has the old name as an alias. */
  readonly isAliased: boolean;
}

/** Only a reader's aliases count, so each version needs the other's name. */
export function fixRename(location: Location, { from, to, isAliased }: Rename): string {
  const forOld = `old readers need an earlier release in which "${from}" has the alias "${to}"`;
  return isAliased
    ? `an alias serves only the version that has it: ${forOld}; or ${keepName(location, from)}`
    : `${addAlias(location, from)} for new readers, while ${forOld}; or ${keepName(location, from)}`;
}

/** The alias of a name without a namespace starts with a dot, or it would take the type's. */
export function fixMove(location: Location, { from, to, isAliased }: Rename): string {
  const absolute = (name: string): string => (name.includes(".") ? name : `.${name}`);
  const keep = "if other Avro libraries read it, keep the namespace";
  // `@alias` cannot spell such a name.
  if (isTypeScript(location) && !(from.includes(".") && to.includes("."))) return keep;
  const forOld = `old readers need an earlier release with the alias "${absolute(to)}"`;
  const forNew = isAliased ? "" : `${addAlias(location, absolute(from))} for new readers, while `;
  return `${keep}; or ${forNew}${forOld}`;
}

export function fixSymbol(location: Location, isNew: boolean): string {
  const fix = isNew
    ? "upgrade every reader before a writer sends it"
    : "keep the symbol for as long as old writers or their data exist";
  const fallback = isTypeScript(location) ? "a name and a `@default`" : "a default";
  return `${fix}, or ${isNew ? "first release the enum with" : "give the enum"} ${fallback}`;
}
