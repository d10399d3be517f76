/**
 * All that the runtime takes from its host. It imports nothing, and uses Node's modules where it
 * finds them, so that the same code runs in a browser.
 */

/** On workerd a timer or an async context is of no use outside the request that made it. */
export const isWorkerd = "WebSocketPair" in globalThis;
const node = isWorkerd || globalThis.process?.getBuiltinModule === undefined ? undefined : process;

/**
 * Jest's and Vitest's fake timers stand still, and may be removed with our timer in them. So the
 * real functions are taken once. If the fakes were there first, they have kept them.
 */
function real<Host, Name extends keyof Host & string>(host: Host, name: Name): Host[Name] {
  const { clock } = host[name] as { clock?: Record<string, Host[Name]> };
  return clock?.[`_${name}`] ?? host[name];
}

const timers = node?.getBuiltinModule("node:timers") ?? globalThis;
const setTimeout = real(timers, "setTimeout");
const clearTimeout = real(timers, "clearTimeout");
const settled = Promise.resolve();

export const { performance }: { performance: { now(): number } } =
  node?.getBuiltinModule("node:perf_hooks") ?? globalThis;

/** In a browser it is a number, which has no `ref` or `unref`. */
export interface Timer {
  ref?(): unknown;
  unref?(): unknown;
}

/** A longer timer would fire at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

export function startTimer(callback: () => void, ms: number): Timer {
  return setTimeout(callback, Math.min(Math.max(Math.ceil(ms), 0), MAX_TIMER_MS));
}

/** A timer that does not keep the process alive. */
export function startIdleTimer(callback: () => void, ms: number): Timer {
  const timer = startTimer(callback, ms);
  timer.unref?.();
  return timer;
}

export function stopTimer(timer: Timer | undefined): void {
  clearTimeout(timer as NodeJS.Timeout);
}

export function nextMicrotask(callback: () => void): void {
  void settled.then(callback);
}

/** On Node this is after the microtasks that are due, so their writes share a batch. */
export const nextTick: (callback: () => void) => void = node
  ? real(node, "nextTick")
  : nextMicrotask;

/** After sockets and timers have had their turn. */
export const nextTurn: (callback: () => void) => void = node
  ? real(timers, "setImmediate")
  : afterMessage;

/** A browser delays a timer by 4 ms, and by a second in a tab that is hidden. */
function afterMessage(callback: () => void): void {
  if (typeof MessageChannel === "undefined") return void setTimeout(callback);
  const { port1, port2 } = new MessageChannel();
  port1.addEventListener("message", () => (port1.close(), callback()));
  port1.start();
  port2.postMessage(0);
}

const NodeBuffer = node?.getBuiltinModule("node:buffer").Buffer;

/** On Node the memory is not cleared, and a small array may share its `.buffer` with others. */
export function allocateBytes(size: number): Uint8Array {
  return NodeBuffer ? NodeBuffer.allocUnsafe(size) : new Uint8Array(size);
}

export function copyBytes(bytes: Uint8Array): Uint8Array {
  return NodeBuffer ? NodeBuffer.from(bytes) : new Uint8Array(bytes);
}

/** What every `AsyncLocalStorage` held at one moment, to run code in later. */
export interface AsyncContext {
  runInAsyncScope<Args extends unknown[], Result>(
    work: (...args: Args) => Result,
    self?: undefined,
    ...args: Args
  ): Result;
}

const hooks = node?.getBuiltinModule("node:async_hooks");
const Resource = hooks?.AsyncResource;
const NO_CONTEXT: AsyncContext = { runInAsyncScope: (work, _self, ...args) => work(...args) };

export function currentContext(): AsyncContext {
  return Resource ? new Resource("rpcgen") : NO_CONTEXT;
}

let cleanScopeId = -1;

/** Up to Node 22 `enterWith` changes the context that it runs in, so user code gets a copy. */
export function copyContext(context: AsyncContext): AsyncContext {
  const isAlreadyEmpty = context === EMPTY_CONTEXT && hooks?.executionAsyncId() === cleanScopeId;
  return isAlreadyEmpty ? currentContext() : context.runInAsyncScope(currentContext);
}

/** Where Node keeps a resource's stores: up to version 22, and from 24 on. */
const STORE_KEYS = ["kResourceStore", "context_frame"];

/** Holds no store, even if this module was loaded by a request. Node offers no such context. */
export const EMPTY_CONTEXT = currentContext();
for (const key of Object.getOwnPropertySymbols(EMPTY_CONTEXT)) {
  if (STORE_KEYS.includes(key.description!)) Reflect.set(EMPTY_CONTEXT, key, undefined);
}

/** For work that serves many callers, and so belongs to none of them. */
export function runDetached<T>(work: () => T): T {
  return copyContext(EMPTY_CONTEXT).runInAsyncScope(work);
}

/** The same for work that runs no user code directly. Inside it, `copyContext` skips a scope switch. */
export function runClean(work: () => void): void {
  runDetached(() => {
    cleanScopeId = hooks?.executionAsyncId() ?? -1;
    work();
  });
}
