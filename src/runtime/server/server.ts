import { CallQueue } from "./call-queue.js";
import { Budgets, type ServerSettings } from "./calls/budgets.js";
import { RoundRobin } from "./calls/event-loop.js";
import type { Scheduler } from "./calls/lane.js";
import { Handler } from "./handler.js";
import { Listener } from "./listener.js";
import { Responder } from "./responder.js";

/** The five stages, joined. The listener makes a reader for each connection. */
export interface Server {
  readonly listener: Listener;
  readonly queue: CallQueue;
  readonly responder: Responder;
}

export function createServer(
  settings: ServerSettings,
  scheduler: Scheduler = new RoundRobin(),
): Server {
  const responder = new Responder(settings, (call) => queue.release(call));
  const handler = new Handler(settings, responder);
  const queue: CallQueue = new CallQueue(new Budgets(settings), scheduler, handler, responder);
  return { listener: new Listener(queue, responder), queue, responder };
}
