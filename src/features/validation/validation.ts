import type { Issue } from "../../codec/issues.js";
import type { Method } from "../../codec/method.js";
import type { Protocol } from "../../codec/protocol.js";
import { isObject } from "../../codec/values.js";
import { RpcError, textOf } from "../../runtime/base/errors.js";
import type { SchemaResult, StandardIssue, StandardSchema } from "./schemas.js";

const MAX_ISSUES = 20;
const MAX_PATH_KEYS = 16;
/** Of a message, and of a key. Both may quote the caller's data. */
const MAX_TEXT_LENGTH = 200;

/** Gives the arguments for the handler, or throws `INVALID_ARGUMENT`. */
export type Validate = (args: unknown[]) => unknown[] | Promise<unknown[]>;

/** By the method's index. Throws a `TypeError` for a mistake in the option. */
export function validatorsOf(protocol: Protocol, given: unknown = {}): (Validate | undefined)[] {
  if (!isObject(given))
    throw new TypeError("validate must be an object, with a key for each method");
  const validators = protocol.methods.map((): Validate | undefined => undefined);
  for (const [key, schemas] of Object.entries(given)) {
    const method = protocol.methods.find((one) => one.key === key);
    if (method === undefined)
      throw new TypeError(`validate: ${protocol.name} has no method "${key}"`);
    if (schemas === undefined) continue;
    const names = parameterNames(protocol, method);
    if (
      !Array.isArray(schemas) ||
      schemas.length > names.length ||
      !schemas.every(isSchemaOrNone)
    ) {
      const wanted = `a Standard Schema or undefined for each of (${names.join(", ")})`;
      throw new TypeError(`validate.${key} must be an array with ${wanted}`);
    }
    validators[method.index] = validator(method, schemas, names);
  }
  return validators;
}

function validator(
  method: Method,
  schemas: (StandardSchema | undefined)[],
  names: string[],
): Validate {
  const streamAt = method.upload?.position;
  const check = (
    value: unknown,
    at: number,
  ): SchemaResult<unknown> | Promise<SchemaResult<unknown>> => {
    const schema = schemas[at];
    if (schema === undefined) return { value };
    if (at === streamAt)
      return { value: checkedItems(value as AsyncIterable<unknown>, schema, names[at]!) };
    const result = schema["~standard"].validate(value);
    // Nothing awaits it if a later parameter's schema throws.
    if ("then" in result) result.then(undefined, () => {});
    return result;
  };
  const conclude = (results: SchemaResult<unknown>[]): unknown[] => {
    if (results.every((result) => !result.issues)) return results.map(({ value }) => value);
    throw refusal(
      results.flatMap(({ issues }, at) => (issues ? issuesOf(issues, [names[at]!]) : [])),
    );
  };
  return (args) => {
    const results = args.map(check);
    const isAsync = results.some((result) => "then" in result);
    return isAsync
      ? Promise.all(results).then(conclude)
      : conclude(results as SchemaResult<unknown>[]);
  };
}

/** No generator, whose `return()` would wait behind a pending `next()`. */
function checkedItems(
  items: AsyncIterable<unknown>,
  schema: StandardSchema,
  name: string,
): AsyncIterableIterator<unknown> {
  const iterator = items[Symbol.asyncIterator]();
  let count = 0;
  const checked: AsyncIterableIterator<unknown> = {
    [Symbol.asyncIterator]: () => checked,
    return: async () => (await iterator.return?.()) ?? { done: true, value: undefined },
    async next() {
      const index = count++;
      const step = await iterator.next();
      if (step.done) return step;
      const result = await schema["~standard"].validate(step.value);
      if (!result.issues) return { done: false, value: result.value };
      await iterator.return?.();
      throw refusal(issuesOf(result.issues, [name, index]));
    },
  };
  return checked;
}

function issuesOf(issues: readonly StandardIssue[], start: Issue["path"]): Issue[] {
  // Not `slice` and `map`, which would make more of a library's own subclass of Array.
  return Array.from({ length: Math.min(issues.length, MAX_ISSUES) }, (_, at) => {
    const { message, path = [] } = issues[at]!;
    const keys = Array.from(path, (part) => plainKey(typeof part === "object" ? part.key : part));
    return { path: [...start, ...keys].slice(0, MAX_PATH_KEYS), message: shortened(message) };
  });
}

/** Its text has the issues too, for callers that are not rpcgen. */
function refusal(found: Issue[]): RpcError {
  const issues = found.slice(0, MAX_ISSUES);
  const text = issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; ");
  return new RpcError("INVALID_ARGUMENT", text || "an argument is not valid", { issues });
}

function plainKey(key: unknown): string | number {
  return typeof key === "number"
    ? key
    : shortened(typeof key === "symbol" ? key.toString() : textOf(key));
}

function shortened(text: string): string {
  return text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH - 1)}…` : text;
}

function isSchemaOrNone(
  schema: Partial<StandardSchema> | undefined,
): schema is StandardSchema | undefined {
  return schema === undefined || typeof schema?.["~standard"]?.validate === "function";
}

function parameterNames({ text }: Protocol, { name }: Method): string[] {
  const { messages } = JSON.parse(text) as {
    messages: Record<string, { request: { name: string }[] }>;
  };
  return messages[name]!.request.map((parameter) => parameter.name);
}
