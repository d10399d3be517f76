/** The OpenAPI 3.1 document of a service with `json: true` that serves these protocols. */
import {
  JSON_HEADERS,
  JSON_LINES_TYPE,
  JSON_TYPE,
  STATUS_OF_CODE,
} from "../../codec/json-form/http.js";
import { methodFormsOf, type ErrorForm, type MethodForm } from "../../codec/json-form/methods.js";
import { isOptional } from "../../codec/json-form/unions.js";
import type { SchemaPart } from "../../codec/schema-parts.js";
import type { Diagnostics } from "../diagnostics.js";
import { protocolDefinition, typeDefinition } from "../model/avro-json.js";
import { protocolTypes, referencesOf } from "../model/graph.js";
import { namedHints, protocolHints } from "../model/json-hints.js";
import type { Message, Protocol } from "../model/modules.js";
import { isStream, type NamedType } from "../model/types.js";
import { memoize } from "../../codec/resolution/schema.js";
import {
  anyOf,
  Components,
  documented,
  objectOf,
  oneOfValues,
  type JsonSchema,
} from "./schemas.js";

const STRING = { type: "string" };
const HINTS = { marksDeprecated: true };

const DESCRIPTION = `Each method is a POST of its parameters by name. These headers are optional:

- \`${JSON_HEADERS.timeoutMs}\`: how long the caller waits, in milliseconds
- \`${JSON_HEADERS.metadata}\`, \`${JSON_HEADERS.credentials}\`: each a JSON object of strings
- \`${JSON_HEADERS.fencingToken}\`: an integer, for an endpoint that is fenced`;

const RPC_ERROR = objectOf(
  {
    code: oneOfValues(...Object.keys(STATUS_OF_CODE)),
    message: STRING,
    outcome: {
      ...oneOfValues("not-executed", "executed", "unknown"),
      description: "Whether the handler ran.",
    },
    issues: {
      type: "array",
      items: objectOf({
        path: { type: "array", items: anyOf([STRING, { type: "number" }]) },
        message: STRING,
      }),
    },
  },
  ["code", "message", "outcome"],
);

const partOf = memoize((type: NamedType): SchemaPart => ({
  definition: typeDefinition(type),
  uses: () => referencesOf(type).map(partOf),
  json: namedHints(type, HINTS),
}));

export function openApiDocument(protocols: readonly Protocol[], diagnostics: Diagnostics): object {
  const components = new Components();
  const ids = endpointIds(protocols, diagnostics);
  const paths = protocols.flatMap((protocol, at) => {
    const id = ids[at]!;
    const definition = protocolDefinition(protocol);
    const uses = (): SchemaPart[] => protocolTypes(protocol).map(partOf);
    const methods = methodFormsOf({ definition, uses, json: protocolHints(protocol, HINTS) });
    return methods.map((method) => {
      const message = protocol.messages.find(({ name }) => name === method.name)!;
      const post = {
        operationId: `${id}_${method.name}`,
        tags: [id],
        ...operation(method, message, components),
      };
      if (protocol.deprecated !== undefined) Object.assign(post, { deprecated: true });
      return [`/${[id, method.key].map(encodeURIComponent).join("/")}`, { post }];
    });
  });
  return {
    openapi: "3.1.0",
    info: { title: ids.join(", "), description: DESCRIPTION, version: "1" },
    tags: protocols.map(({ doc }, at) => ({ name: ids[at], ...documented(doc, {}) })),
    paths: Object.fromEntries(paths),
    components: { schemas: components.finish() },
  };
}

/** A protocol's name, as when it is served without an id. */
function endpointIds(protocols: readonly Protocol[], diagnostics: Diagnostics): string[] {
  const ids = new Set<string>();
  for (const { name, location } of protocols) {
    let id = name;
    for (let count = 2; ids.has(id); count++) id = `${name}_${count}`;
    ids.add(id);
    if (id === name) continue;
    const message = `another protocol is called "${name}", so this one's paths start with /${id}`;
    diagnostics.warning(
      location,
      message,
      `serve it with the id "${id}", or give it a document of its own`,
    );
  }
  return [...ids];
}

function operation(method: MethodForm, message: Message, components: Components): JsonSchema {
  const { fields } = method.parameters;
  const parameters = { ...components.objectWith(fields), additionalProperties: false };
  const failure = components.refer(RPC_ERROR, "RpcError", () => RPC_ERROR);
  const errors = method.errors.map((error) =>
    components.refer(error.name.includes(".") ? error : error.form.definition, error.name, () =>
      errorBody(error, components),
    ),
  );
  return {
    ...documented(message.doc, method.marks),
    requestBody: {
      required: !fields.every(isOptional),
      content: { [JSON_TYPE]: { schema: parameters } },
    },
    responses: {
      ...success(method, message, [failure, ...errors], components),
      ...(errors.length > 0 && {
        422: response("An error that the method declares.", anyOf(errors)),
      }),
      default: response("Any other failure.", failure),
    },
  };
}

function success(
  { result }: MethodForm,
  message: Message,
  errors: JsonSchema[],
  components: Components,
): JsonSchema {
  if (message.oneWay) return { 202: { description: "The server has taken the message." } };
  if (!isStream(message.response))
    return { 200: response("The result.", components.schemaOf(result)) };
  const lines = [
    { item: components.schemaOf(result.items) },
    { end: oneOfValues(true) },
    { error: anyOf(errors) },
  ];
  const description =
    "A line for each item, and a last one for the end or the error. The schema is that of a line.";
  return {
    200: response(description, anyOf(lines.map((line) => objectOf(line))), JSON_LINES_TYPE),
  };
}

function errorBody({ name, form, message }: ErrorForm, components: Components): JsonSchema {
  const fields = components.recordWith(form.fields.filter((field) => field !== message));
  const body = objectOf({ error: oneOfValues(name), message: STRING, fields });
  return { ...documented(form.definition.doc, form.marks), ...body };
}

function response(description: string, schema: JsonSchema, type = JSON_TYPE): JsonSchema {
  return { description, content: { [type]: { schema } } };
}
