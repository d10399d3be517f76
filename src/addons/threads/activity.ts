/** Shared memory in which the service sees what a thread is doing, even while that is blocked. */
import { createHook, executionAsyncResource } from "node:async_hooks";
import { post, type Port } from "./messages.js";

/** The id of the call whose code is running, or 0. */
const RUNNING = 0;
/** 1 from when a ping is posted until the thread's event loop gets to it. */
const PINGED = 1;

const CALL_ID = Symbol("rpcgen.callId");

interface Resource {
  [CALL_ID]?: number | undefined;
}

/** The service's side. */
export class Activity {
  /** Doubles, as ids outgrow 32 bits. */
  readonly cells = new Float64Array(new SharedArrayBuffer(16));
  #pings = 0;

  get runningId(): number {
    return this.cells[RUNNING]!;
  }

  /** Returns a function that says whether the thread's event loop has stood still since now. */
  ping(port: Port): () => boolean {
    if (this.cells[PINGED] === 0) {
      this.cells[PINGED] = 1;
      this.#pings++;
      post(port, { kind: "ping" });
    }
    const ping = this.#pings;
    return () => ping === this.#pings && this.cells[PINGED] === 1;
  }
}

export function answerPing(cells: Float64Array): void {
  cells[PINGED] = 0;
}

/** Counts the resource's callbacks, and all that they start, as the code of this call. */
export function assignToCall(resource: object, id: number | undefined): void {
  (resource as Resource)[CALL_ID] = id;
}

/** Keeps `runningId` true. Only a hook can, as a handler may block after any `await`. */
export function trackRunningCall(cells: Float64Array): void {
  const currentId = (): number | undefined => (executionAsyncResource() as Resource)[CALL_ID];
  const outerIds: number[] = [];
  createHook({
    init: (_id, _type, _trigger, resource) => assignToCall(resource, currentId()),
    before() {
      outerIds.push(cells[RUNNING]!);
      cells[RUNNING] = currentId() ?? 0;
    },
    after() {
      cells[RUNNING] = outerIds.pop() ?? 0;
    },
  }).enable();
}
