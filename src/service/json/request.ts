/** Turns a JSON request's path and headers into the start of an Avro call. */
import { describeValue } from "../../codec/describe.js";
import { JSON_HEADERS } from "../../codec/json-form/http.js";
import { methodFormsOf, type MethodForm } from "../../codec/json-form/methods.js";
import { defaultLimits } from "../../codec/limits.js";
import { NO_METADATA, type Metadata } from "../../codec/metadata.js";
import type { Method } from "../../codec/method.js";
import { protocolText } from "../../codec/protocol-text.js";
import { definitionOf } from "../../codec/protocol.js";
import { memoize } from "../../codec/resolution/schema.js";
import { writeBytes } from "../../codec/writer-pool.js";
import type { Writer } from "../../codec/writer.js";
import { notExecuted, textOf, type Failure } from "../../runtime/base/errors.js";
import { cachedRoutes, type Routes } from "../../runtime/server/calls/routes.js";
import { ROUTING, writeCapabilities } from "../../runtime/wire/capabilities.js";
import { EnvelopeWriter, PING_MESSAGE, STREAMS_RESULT } from "../../runtime/wire/envelope.js";
import { writeHandshakeRequest } from "../../runtime/wire/handshake.js";
import { lastSegment } from "../../transports/address.js";
import type { Origin, Preset } from "../../transports/origin.js";
import { checkMetadata } from "../call-options.js";
import type { Registry } from "../endpoints/registry.js";
import type { ServedBinding } from "../endpoints/served-binding.js";
import { offerNearest } from "./nearest.js";
import { readingJson } from "./parameters.js";

/** What a path names. */
export interface Target extends Preset {
  readonly binding: ServedBinding;
  readonly method: Method;
  readonly form: MethodForm;
  readonly envelopes: EnvelopeWriter;
  /** Of a call that has none of our headers. */
  usualHead?: Uint8Array;
}

const HEADER_NAMES = Object.values(JSON_HEADERS);
const NO_HASH = new Uint8Array(16);

/** By the method's name in JavaScript, and by that on the wire. Throws for code that has no forms. */
const targetsOf = memoize((binding: ServedBinding): Map<string, Target> => {
  const { protocol } = binding;
  const forms = new Map(
    methodFormsOf(definitionOf(protocol) ?? { definition: null }).map((form) => [form.name, form]),
  );
  const routes: Routes = cachedRoutes((name) => {
    const route = binding.routes(name);
    return { ...route, readRequest: readingJson(forms.get(name)!.parameters, route.readRequest) };
  });
  const envelopes = new EnvelopeWriter();
  const named = (by: "name" | "key"): [string, Target][] =>
    protocol.methods.map((method) => [
      method[by],
      { binding, routes, method, form: forms.get(method.name)!, envelopes },
    ]);
  return new Map([...named("name"), ...named("key")]);
});

/** A refusal is for the router to give, so that only a caller who is authenticated learns of it. */
export function findTarget(url: string, registry: Registry): Target | Failure {
  const id = lastSegment(url, 1);
  const name = lastSegment(url);
  if (!registry.has(id)) {
    const offer = offerNearest(
      id,
      registry.all.map((binding) => binding.id),
    );
    const problem = `the path must end in an endpoint and a method, and ${describeValue(id)} is no endpoint`;
    return notExecuted("NOT_FOUND", `${problem}: ${offer}`);
  }
  const binding = registry.withId(id);
  if ("code" in binding) return binding;
  try {
    const target = targetsOf(binding).get(name);
    if (target !== undefined) return target;
  } catch (cause) {
    return notExecuted("UNIMPLEMENTED", `${id} cannot take JSON: ${textOf(cause)}`);
  }
  const offer = offerNearest(
    name,
    binding.protocol.methods.map(({ key }) => key),
  );
  return notExecuted("NOT_FOUND", `${id} has no method ${describeValue(name)}: ${offer}`);
}

/** The handshake and the envelope. Throws a `TypeError` for a bad header. */
export function callHead(target: Target | undefined, headers: Origin["headers"] = {}): Uint8Array {
  if (target === undefined || HEADER_NAMES.some((name) => name in headers))
    return writeHead(target, headers);
  return (target.usualHead ??= writeHead(target, headers));
}

function writeHead(
  target: Target | undefined,
  headers: NonNullable<Origin["headers"]>,
): Uint8Array {
  const credentials = metadataIn(headers[JSON_HEADERS.credentials], JSON_HEADERS.credentials);
  const metadata = metadataIn(headers[JSON_HEADERS.metadata], JSON_HEADERS.metadata);
  const timeoutMs = Number(
    matching(headers, JSON_HEADERS.timeoutMs, /^[1-9]\d*$/, "an integer from 1 up") ?? Infinity,
  );
  const token = matching(headers, JSON_HEADERS.fencingToken, /^-?\d{1,100}$/, "an integer");
  const capabilities = {
    features: ROUTING,
    endpoint: target?.binding.id,
    fencingToken: token && BigInt(token),
  };
  const hash = target ? protocolText(target.binding.protocol).hash : NO_HASH;
  const write = (writer: Writer): void => {
    const all = Object.assign(writeCapabilities(capabilities), credentials);
    writeHandshakeRequest(writer, {
      clientHash: hash,
      clientText: undefined,
      serverHash: hash,
      metadata: all,
    });
    if (target === undefined) return writer.putRaw(PING_MESSAGE);
    const flags = target.method.kind === "stream" ? STREAMS_RESULT : 0;
    target.envelopes.write(writer, { flags, timeoutMs, metadata }, target.method);
  };
  return writeBytes(defaultLimits, write, undefined);
}

function matching(
  headers: NonNullable<Origin["headers"]>,
  name: string,
  pattern: RegExp,
  wanted: string,
): string | undefined {
  const text = headers[name] as string | undefined;
  if (text === undefined || pattern.test(text)) return text;
  throw new TypeError(`${name}: expected ${wanted}, got ${describeValue(text)}`);
}

/** The message quotes nothing of the header, which may hold secrets. */
function metadataIn(header: unknown, name: string): Metadata {
  if (typeof header !== "string") return NO_METADATA;
  let json: Metadata;
  try {
    // A header's bytes come as Latin-1.
    json = JSON.parse(
      new TextDecoder().decode(Uint8Array.from(header, (byte) => byte.charCodeAt(0))),
    );
  } catch {
    throw new TypeError(`${name} must be a JSON object of strings`);
  }
  return checkMetadata(json, name);
}
