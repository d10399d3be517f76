import type { Read, Write } from "./codec.js";
import type { Reader } from "./reader.js";
import type { Writer } from "./writer.js";

/** Who is at the other end of a connection. */
export interface Peer {
  readonly address: string;
  readonly port: number;
  /** What the server's `authenticate` hook returned. */
  readonly principal: string | undefined;
}

/** What an application keeps for each call. Add members with `declare module "rpcgen"`. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface Locals {}

/** Optional while `Locals` is empty, so that a context which a test builds needs none. */
type WithLocals = keyof Locals extends never
  ? { readonly locals?: Locals }
  : { readonly locals: Locals };

/** The last argument of every handler. */
export interface CallContext extends WithLocals {
  /** Aborted when the deadline passes, the caller cancels or is lost, or the server gives up. */
  readonly signal: AbortSignal;
  /** When the caller stops waiting, comparable with `Date.now()`; `undefined` if it did not say. */
  readonly deadline: number | undefined;
  readonly metadata: Readonly<Record<string, string>>;
  readonly peer: Peer;
  /** Of the HTTP or WebSocket request, in lower case. */
  readonly headers?: Readonly<Record<string, string | undefined>> | undefined;
  /** Over HTTP. They go out with the reply, or with a stream's first item. */
  readonly responseHeaders?: Headers | undefined;
}

export interface TypeCodec {
  readonly write: Write;
  readonly read: Read;
}

export interface DeclaredError extends TypeCodec {
  /** The error's class. Its constructor may be private, as it is not called. */
  readonly type: { readonly prototype: Error };
}

/** One row of a protocol's dispatch table, as generated code states it. */
export interface MethodDefinition<Handlers> {
  /** Its place in the protocol's `methods`. */
  readonly index: number;
  /** On the wire. */
  readonly name: string;
  /** In JavaScript, where that differs. */
  readonly key?: string;
  /** A "stream" answers with items, and its `response` is the codec of one. */
  readonly kind: "ask" | "tell" | "stream";
  readonly retry?: "idempotent" | "atMostOnce";
  /** A streamed parameter is an array here: the runtime puts one in its place. */
  writeRequest(writer: Writer, args: readonly unknown[]): void;
  readRequest(reader: Reader): unknown[];
  /** Calls the handler with what `readRequest` returned. */
  readonly invoke: (handlers: Handlers, args: never, context: CallContext) => unknown;
  /** Absent where there is no result. */
  readonly response?: TypeCodec;
  /** In the order of the message's `errors`. */
  readonly errors?: readonly DeclaredError[];
  /** The parameter that is a stream, and the codec of one of its items. */
  readonly upload?: TypeCodec & { readonly position: number; readonly key: string };
}

/** A definition with every member present, so that the runtime meets objects of one shape. */
export interface Method<Handlers = never> {
  readonly index: number;
  readonly name: string;
  readonly key: string;
  readonly kind: MethodDefinition<Handlers>["kind"];
  readonly retry: MethodDefinition<Handlers>["retry"];
  readonly writeRequest: MethodDefinition<Handlers>["writeRequest"];
  readonly readRequest: MethodDefinition<Handlers>["readRequest"];
  readonly invoke: MethodDefinition<Handlers>["invoke"];
  readonly writeResponse: Write;
  readonly readResponse: Read;
  readonly errors: readonly DeclaredError[];
  readonly upload: MethodDefinition<Handlers>["upload"];
}

const nothing = (): undefined => undefined;

export function defineMethod<Handlers>(definition: MethodDefinition<Handlers>): Method<Handlers> {
  return {
    index: definition.index,
    name: definition.name,
    key: definition.key ?? definition.name,
    kind: definition.kind,
    retry: definition.retry,
    writeRequest: definition.writeRequest,
    readRequest: definition.readRequest,
    invoke: definition.invoke,
    writeResponse: definition.response?.write ?? nothing,
    readResponse: definition.response?.read ?? nothing,
    errors: definition.errors ?? [],
    upload: definition.upload,
  };
}

/** A method that is in no protocol, and has no parameters, result or handler. */
export function emptyMethod(name: string, retry?: "idempotent"): Method {
  const codec = { writeRequest: nothing, readRequest: () => [], invoke: nothing };
  return defineMethod({ index: -1, name, kind: "ask", ...(retry && { retry }), ...codec });
}

/** The index of the most derived class that the method declares and `error` is an instance of. */
export function findDeclared({ errors }: Method, error: unknown): number {
  if (typeof error !== "object") return -1;
  for (let link: unknown = error; link !== null; link = Object.getPrototypeOf(link)) {
    const index = errors.findIndex(({ type }) => type.prototype === link);
    if (index >= 0) return index;
  }
  return -1;
}
