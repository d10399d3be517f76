/** How generated code names and makes declared errors. */
import type { RecordType } from "../model/types.js";
import type { UserExport } from "../model/user-types.js";
import type { Code } from "./code.js";
import type { Scope } from "./scope.js";
import { quote } from "./syntax.js";

export function userClassOf({ view }: RecordType): UserExport | undefined {
  return view.as === "error" ? view.userClass : undefined;
}

export function errorClass(type: RecordType, scope: Scope): string {
  const userClass = userClassOf(type);
  return userClass ? scope.userValue(userClass) : scope.name(type, "type", "value");
}

export function newError(type: RecordType, fields: Code, scope: Scope): Code {
  const name = errorClass(type, scope);
  if (userClassOf(type)) {
    return [`${scope.runtime("restoreError")}(${name}, ${quote(scope.base(type))}, `, fields, ")"];
  }
  return [`new ${name}(`, fields, ")"];
}
