/** The tests by which an encoder finds a union's branch, as conditions. */
import type { Guard, ValueClass } from "../model/guards.js";
import { operands, type Code } from "./code.js";
import { conversionValue } from "./conversions.js";
import { errorClass } from "./errors.js";
import type { Scope } from "./scope.js";
import { isInherited, literal, quote } from "./syntax.js";

interface Subject {
  scope: Scope;
  value: string;
  /** Whether an earlier test has shown that it has properties. */
  isObject: boolean;
}

interface Condition {
  operator: "&&" | "||";
  terms: Code[];
}

const CLASS_TESTS = {
  bytes: "isBytes",
  date: "isDate",
  set: "isSet",
  map: "isMap",
  object: "isObject",
} as const;

/** The guards of a large union are long, and shared by every place that has it. */
const conditions = new WeakMap<Guard, { scope: Scope; code: Code }>();

/** In parentheses. */
export function guardCondition(guard: Guard, scope: Scope): Code {
  const known = conditions.get(guard);
  if (known?.scope === scope) return known.code;
  const { operator, terms } = condition(guard, { scope, value: "value", isObject: false });
  const code = operands(operator, terms);
  conditions.set(guard, { scope, code });
  return code;
}

export function passesAll(guard: Guard): boolean {
  return guard.test === "all" && guard.guards.every(passesAll);
}

function condition(guard: Guard, subject: Subject): Condition {
  const { scope, value } = subject;
  switch (guard.test) {
    case "class":
      return single(classTest(guard.is, subject));
    case "oneOf":
      return either(guard.values.map((choice) => single(`${value} === ${literal(choice)}`)));
    case "instance":
      return single(`${value} instanceof ${errorClass(guard.of, scope)}`);
    case "converted": {
      const conversion = conversionValue(guard.conversion, scope);
      return single(`${scope.runtime("isConvertible")}(${value}, ${conversion})`);
    }
    case "property":
      return propertyTest(guard.key, guard.passes, subject);
    case "items": {
      const passes = term(condition(guard.pass, { scope, value: "item", isObject: false }));
      const parameter = isConstant(guard.pass) ? "" : "item";
      return single([`${scope.runtime("everyItem")}(${value}, (${parameter}) => `, passes, ")"]);
    }
    case "not": {
      const { operator, terms } = condition(guard.guard, subject);
      return single(["!", operands(operator, terms)]);
    }
    case "any":
      return either(guard.guards.map((one) => condition(one, subject)));
    case "all": {
      const first = subject.isObject ? -1 : guard.guards.findIndex(provesObject);
      const isObject = (at: number): boolean => subject.isObject || (first >= 0 && at > first);
      return both(
        guard.guards.map((one, at) => condition(one, { ...subject, isObject: isObject(at) })),
      );
    }
  }
}

function classTest(is: ValueClass, { scope, value }: Subject): string {
  if (is === "null" || is === "undefined") return `${value} === ${is}`;
  if (is === "array") return `${scope.global("Array")}.isArray(${value})`;
  if (!(is in CLASS_TESTS)) return `typeof ${value} === "${is}"`;
  return `${scope.runtime(CLASS_TESTS[is as keyof typeof CLASS_TESTS])}(${value})`;
}

function propertyTest(key: string, passes: Guard, { scope, value, isObject }: Subject): Condition {
  const before = isObject ? [] : [single(`${scope.runtime("hasProperties")}(${value})`)];
  if (passesAll(passes)) return both(before);
  const property = isInherited(key)
    ? `${scope.runtime("ownProperty")}(${value}, ${quote(key)})`
    : `${value}[${quote(key)}]`;
  return both([...before, condition(passes, { scope, value: property, isObject: false })]);
}

function provesObject(guard: Guard): boolean {
  return guard.test === "property" || (guard.test === "class" && guard.is === "object");
}

function isConstant(guard: Guard): boolean {
  if (guard.test === "not") return isConstant(guard.guard);
  if (guard.test === "oneOf") return guard.values.length === 0;
  return "guards" in guard && guard.guards.every(isConstant);
}

const single = (code: Code): Condition => ({ operator: "&&", terms: [code] });
const both = (parts: Condition[]): Condition => join("&&", parts, "true");
const either = (parts: Condition[]): Condition => join("||", parts, "false");

function join(operator: Condition["operator"], parts: Condition[], neutral: string): Condition {
  if (parts.length === 1) return parts[0]!;
  const terms = parts
    .flatMap((part) => (part.operator === operator ? part.terms : [term(part)]))
    .filter((code) => code !== neutral);
  return terms.length === 0 ? single(neutral) : { operator, terms };
}

function term({ operator, terms }: Condition): Code {
  return terms.length === 1 ? terms[0]! : operands(operator, terms);
}
