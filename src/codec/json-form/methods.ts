/** The JSON forms of a protocol's methods. */
import type { JsonObject } from "../json.js";
import { unqualified } from "../resolution/schema.js";
import type { Hints, SchemaPart } from "../schema-parts.js";
import { ownProperty } from "../values.js";
import { Form, formIn, marksOf, scopeOf, type FormField, type Marks } from "./form.js";

export interface MethodForm {
  /** On the wire, and in JavaScript. */
  readonly name: string;
  readonly key: string;
  readonly definition: JsonObject;
  readonly marks: Marks;
  /** A record with a field for each. */
  readonly parameters: Form;
  /** For a stream, an array. */
  readonly result: Form;
  readonly errors: readonly ErrorForm[];
}

export interface ErrorForm {
  readonly name: string;
  readonly form: Form;
  /** The field that is the error's message. A reply has it beside the other fields. */
  readonly message: FormField | undefined;
}

export function methodFormsOf(protocol: SchemaPart): MethodForm[] {
  const scope = scopeOf(protocol);
  const messages = (protocol.definition as JsonObject).messages as Record<string, JsonObject>;
  return Object.entries(messages).map(([name, definition]) => {
    const hints = ownProperty(protocol.json, name) as Hints | undefined;
    const marks = marksOf(hints);
    const errors = (definition.errors ?? []) as string[];
    const errorForm = (fullName: string): ErrorForm => {
      const form = formIn(scope, fullName, undefined);
      const namesakes = errors.filter((other) => unqualified(other) === unqualified(fullName));
      const message = form.fields.find(
        ({ key, type }) => key === "message" && type.look === "string",
      );
      return { name: namesakes.length > 1 ? fullName : unqualified(fullName), form, message };
    };
    return {
      name,
      key: marks.$key ?? name,
      definition,
      marks,
      parameters: new Form({ type: "record", fields: definition.request! }, hints, scope),
      result: formIn(scope, definition.response!, ownProperty(hints, "$result")),
      errors: errors.map(errorForm),
    };
  });
}
