/** The views of what a module declares: the types of Avro input, and the interfaces of protocols. */
import { isErrorMember } from "../../codec/declared-errors.js";
import type { TypeAlias } from "../model/modules.js";
import {
  isError,
  type Field,
  type FixedType,
  type NamedType,
  type RecordType,
} from "../model/types.js";
import { format, object, objectType, oneLine, slot, unionType, type Code } from "./code.js";
import { withDefault } from "./defaults.js";
import { typedDoc } from "./logical-docs.js";
import { propertyOf } from "./records.js";
import type { Scope } from "./scope.js";
import { docComment, isInherited, literal, member, quote } from "./syntax.js";
import { fieldSyntax, generic, typeSyntax, type Side } from "./type-syntax.js";

interface Statement {
  doc: string[];
  text: string;
}

/** `partial` names the template that lays it out. */
export type DeclarationView =
  | ({ partial: "statement" } & Statement)
  | { partial: "interface"; doc: string[]; name: string; base?: string; members: Statement[] }
  | ErrorClassView;

interface ErrorClassView {
  partial: "error-class";
  doc: string[];
  name: string;
  AvroError: string;
  fields: string;
  members: Statement[];
  avroName: string;
  input: string;
  canBeEmpty: boolean;
  values: string;
}

export function aliasView(name: string, type: Code, doc: string[] = []): DeclarationView {
  return { partial: "statement", doc, text: format([`export type ${name} = `, type, ";"]) };
}

export function memberView(code: Code, doc: string[]): Statement {
  return { doc, text: format([code, ";"], 1) };
}

export function typeDeclarations(type: NamedType, scope: Scope): DeclarationView[] {
  if (type.declared) return [];
  if (type.kind === "record") {
    return isError(type) ? errorDeclarations(type, scope) : objectDeclarations(type, scope);
  }
  const name = scope.name(type, "type");
  if (type.kind === "fixed")
    return [aliasView(name, fixedSyntax(type, scope), typedDoc(type, type))];
  const symbols = unionType(type.symbols.map(({ value }) => literal(value)));
  return [aliasView(name, symbols, docComment(type))];
}

function fixedSyntax({ conversion, view }: FixedType, scope: Scope): string {
  if (conversion) return scope.convertedType(conversion);
  return view ? "string" : scope.global("Uint8Array");
}

export function aliasDeclarations(alias: TypeAlias, scope: Scope): DeclarationView[] {
  if (alias.declared) return [];
  const name = scope.name(alias, "type");
  const output = typeSyntax(alias.type, scope);
  const input = typeSyntax(alias.type, scope, "input");
  return [
    aliasView(name, output, typedDoc(alias, alias.type)),
    aliasView(scope.name(alias, "Input"), oneLine(input) === oneLine(output) ? name : input),
  ];
}

function objectDeclarations(type: RecordType, scope: Scope): DeclarationView[] {
  const name = scope.name(type, "type");
  const members = (side: Side): Statement[] =>
    type.fields.map((field) =>
      memberView(fieldSyntax(field, scope, side === "input", side), typedDoc(field, field.type)),
    );
  const output = interfaceView(name, members("output"), docComment(type), scope);
  const input = scope.name(type, "Input");
  if (!scope.plan.lenient.has(type)) return [output, aliasView(input, name)];
  const doc = docComment({ doc: `{@link ${name}} for sending: defaults may be left out.` });
  return [output, interfaceView(input, members("input"), doc, scope)];
}

export function interfaceView(
  name: string,
  members: Statement[],
  doc: string[],
  scope: Scope,
): DeclarationView {
  // `{}` would allow any value, and `Record<string, never>` no `$type`.
  if (members.length === 0) return aliasView(name, generic("Record", scope, "never", "never"), doc);
  return { partial: "interface", doc, name, members };
}

function errorDeclarations(type: RecordType, scope: Scope): DeclarationView[] {
  const { fields } = type;
  const name = scope.name(type, "type");
  const property = (field: Field, mayOmit: boolean, prefix = ""): Statement =>
    memberView([prefix, fieldSyntax(field, scope, mayOmit, "output")], typedDoc(field, field.type));
  const input = scope.name(type, "Input");
  const given = fields.map((field) => property(field, true));
  const complete = fields.some(({ presence }) => presence === "defaulted")
    ? objectType(fields.map((field) => fieldSyntax(field, scope, false, "output")))
    : input;
  const values = fields.map((field) =>
    member(field.key, withDefault(propertyOf("fields", field.key, scope), field, scope, true)),
  );
  const mayOmitAll = fields.every(({ presence }) => presence !== "required");
  const canBeEmpty = mayOmitAll && !fields.some(({ key }) => isInherited(key));
  const doc = docComment({ doc: `What {@link ${name}} is built from.` });
  const inputView = interfaceView(input, given, doc, scope);
  const AvroError = scope.runtime("AvroError");
  return [
    inputView,
    {
      partial: "error-class",
      doc: docComment(type),
      name,
      AvroError,
      fields: slot(`export class ${name} extends ${AvroError}<`, complete, "> {"),
      members: fields
        .filter(({ key }) => !isErrorMember(key))
        .map((field) => property(field, false, "declare readonly ")),
      avroName: quote(type.name),
      input,
      canBeEmpty,
      values: slot("super(", fields.length > 0 ? object(values) : "fields", ");", 2),
    },
  ];
}
