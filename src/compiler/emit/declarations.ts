/** The views of the types and error classes that a module declares. */
import { isErrorMember } from "../../codec/declared-errors.js";
import type { TypeAlias } from "../model/modules.js";
import type { Field, NamedType, RecordType } from "../model/types.js";
import { format, object, objectType, oneLine, slot, unionType, type Code } from "./code.js";
import { withDefault } from "./defaults.js";
import { typedDoc } from "./logical-docs.js";
import { propertyOf } from "./records.js";
import type { Scope } from "./scope.js";
import { docComment, isInherited, literal, member, quote } from "./syntax.js";
import { emptyObjectType, fieldSyntax, tupleSyntax, typeSyntax, type Side } from "./type-syntax.js";

export interface Statement {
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
  const alias = (syntax: Code): DeclarationView[] => [
    aliasView(
      scope.name(type, "type"),
      syntax,
      typedDoc(type, type.kind === "fixed" ? type : undefined),
    ),
  ];
  if (type.kind === "enum")
    return alias(unionType(type.symbols.map(({ value }) => literal(value))));
  if (type.kind === "fixed" && type.conversion) return alias(scope.convertedType(type.conversion));
  if (type.kind === "fixed") return alias(type.view ? "string" : scope.global("Uint8Array"));
  switch (type.view.as) {
    case "constant":
      return alias(literal(type.view.value));
    case "wrapper":
      return alias(typeSyntax(type.fields[0]!.type, scope));
    case "tuple":
      return alias(tupleSyntax(type, scope));
    case "object":
      return objectDeclarations(type, scope);
    case "error":
      return type.view.userClass ? [] : errorDeclarations(type, scope);
  }
}

export function aliasDeclarations(alias: TypeAlias, scope: Scope): DeclarationView[] {
  if (alias.declared) return [];
  const name = scope.name(alias, "type");
  const output = typeSyntax(alias.type, scope);
  const views = [aliasView(name, output, typedDoc(alias, alias.type))];
  if (!scope.isTyped) return views;
  const input = typeSyntax(alias.type, scope, "input");
  return [
    ...views,
    aliasView(scope.name(alias, "Input"), oneLine(input) === oneLine(output) ? name : input),
  ];
}

function objectDeclarations(type: RecordType, scope: Scope): DeclarationView[] {
  const name = scope.name(type, "type");
  const members = (side: Side): Statement[] =>
    type.fields.map((field) => {
      const syntax = fieldSyntax(field, scope, side === "input" || !scope.isTyped, side);
      return memberView(syntax, typedDoc(field, field.type));
    });
  const output = interfaceView(name, members("output"), docComment(type), scope);
  if (!scope.isTyped) return [output];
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
  if (members.length === 0) return aliasView(name, emptyObjectType(scope), doc);
  return { partial: "interface", doc, name, members };
}

function errorDeclarations(type: RecordType, scope: Scope): DeclarationView[] {
  const { fields } = type;
  const name = scope.name(type, "type");
  const property = (field: Field, mayOmit: boolean, prefix = ""): Statement =>
    memberView([prefix, fieldSyntax(field, scope, mayOmit, "output")], typedDoc(field, field.type));
  const input = scope.name(type, "Input");
  const given = fields.map((field) => property(field, true));
  const hasDefaults = fields.some(({ presence }) => presence === "defaulted");
  const complete = hasDefaults ? completeFields(type, scope) : input;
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
        .filter(({ key, presence }) => !isErrorMember(key) && presence !== "rest")
        .map((field) => property(field, false, "declare readonly ")),
      avroName: quote(type.name),
      input,
      canBeEmpty,
      values: slot("super(", fields.length > 0 ? object(values) : "fields", ");", 2),
    },
  ];
}

function completeFields({ fields }: RecordType, scope: Scope): Code {
  return objectType(fields.map((field) => fieldSyntax(field, scope, false, "output")));
}
