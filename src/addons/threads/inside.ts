/** A handler thread's own side: takes the service's messages, and runs calls. */
import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import type { Protocol } from "../../codec/protocol.js";
import type { Failure } from "../../runtime/base/errors.js";
import { checkConfig, defaultId, handlersOf } from "../../service/endpoints/config.js";
import { checkHooks, HOOK_NAMES } from "../../service/endpoints/hooks.js";
import type { CheckedHooks, EndpointHooks } from "../../service/endpoints/hooks.js";
import { chainOf } from "../../service/interceptors/interceptor.js";
import { checkNames } from "../../service/options.js";
import { answerPing, trackRunningCall } from "./activity.js";
import { Coder } from "./coder.js";
import { post, type Cancel, type Request, type Setup, type ToThread } from "./messages.js";
import { Run, type Host } from "./run.js";

/** Present in a handler thread. */
export const setup = (workerData as { rpcgen?: Setup } | null)?.rpcgen;

let isHandling = false;

/** Gives this thread its handlers. The module that `serveOnThreads` loads calls it, once. */
export function handleOnThread<Handlers>(
  protocol: Protocol<unknown, Handlers>,
  handlers: NoInfer<Handlers>,
  options: EndpointHooks<NoInfer<Handlers>> = {},
): void {
  checkNames(options, HOOK_NAMES, "handleOnThread");
  checkConfig({ handlers: handlers as object, id: defaultId(protocol) });
  const hooks = checkHooks(protocol, options as EndpointHooks<never>);
  if (hooks.interceptors.some(({ onEnd }) => onEnd)) {
    throw new TypeError("only the service knows how a call ends: give onEnd to serveOnThreads");
  }
  if (setup === undefined || isHandling) {
    throw new Error("handleOnThread is for the module that serveOnThreads loads, and for one call");
  }
  isHandling = true;
  if (setup.isShared) trackRunningCall(setup.cells);
  const runs = new Runs(protocol, handlers as object, hooks, setup);
  runs.port.on("message", (message: ToThread) => runs.receive(message));
  setup.cancels.on("message", (cancel: Cancel) => runs.cancel(cancel));
  const keys = protocol.methods.filter(handlersOf(handlers as object).has).map(({ key }) => key);
  post(runs.port, { kind: "ready", text: protocol.text, keys });
}

class Runs implements Host {
  readonly port = parentPort!;
  readonly handlers: object;
  readonly coder: Coder;
  readonly protocol: Protocol;
  readonly chain: Host["chain"];
  readonly validators: Host["validators"];
  readonly #setup: Setup;
  readonly #runs = new Map<number, Run>();
  /** Cancels that have overtaken their calls. */
  readonly #early = new Map<number, Failure>();
  #lastId = 0;

  constructor(protocol: Protocol, handlers: object, hooks: CheckedHooks, setup: Setup) {
    this.handlers = handlers;
    this.coder = new Coder(setup.limits);
    this.protocol = protocol;
    this.chain = chainOf(hooks.interceptors.map(({ server }) => server));
    this.validators = hooks.validators;
    this.#setup = setup;
  }

  receive(message: ToThread): void {
    if (message.kind === "call") this.#start(message);
    else if (message.kind === "ping") answerPing(this.#setup.cells);
    else this.#runs.get(message.id)?.receive(message);
  }

  cancel({ id, failure }: Cancel): void {
    if (id > this.#lastId) this.#early.set(id, failure);
    else this.#runs.get(id)?.abort(failure);
  }

  readCancels(): void {
    for (let next; (next = receiveMessageOnPort(this.#setup.cancels));) {
      this.cancel(next.message as Cancel);
    }
  }

  forget(id: number): void {
    this.#runs.delete(id);
  }

  #start(request: Request): void {
    this.readCancels();
    const id = (this.#lastId = request.id);
    const run = new Run(this, this.protocol.methods[request.method]!, id);
    const failure = this.#early.get(id);
    this.#early.delete(id);
    this.#runs.set(id, run);
    if (failure === undefined) run.start(request);
    else run.skip(failure);
  }
}
