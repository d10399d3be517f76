/** Streams take turns: with each other, with other connections, and with sockets and timers. */
import { entryOf, List, type Entry, type Linked } from "../base/list.js";
import { isWorkerd, nextTurn, performance } from "../base/platform.js";
import type { Transport } from "../transport/transport.js";

/** How long all streams together may keep the event loop. */
const TURN_MS = 0.5;
/** With this much unsent, a connection's streams wait, however much credit each of them has. */
const MAX_BACKLOG = 2 ** 20;
/** A socket reports its progress in steps of about this much. */
const PROGRESS_BYTES = 256 * 1024;

/** The pacers that have a stream to resume. */
const due = new List<Pacer>();
let turnEnd: number | undefined;

/** Whether this turn has time left. The first call of a turn also schedules the next turn. */
function hasTime(): boolean {
  const now = performance.now();
  if (turnEnd === undefined) {
    turnEnd = now + TURN_MS;
    nextTurn(() => void resumeStreams());
  }
  return now < turnEnd;
}

async function resumeStreams(): Promise<void> {
  turnEnd = undefined;
  // Each stream runs during the `await`, so the clock has counted it before the next is resumed.
  while (due.size > 0 && hasTime()) await due.shift()!.resumeNext();
}

/** The streams of one connection in one direction. */
export class Pacer implements Linked<Pacer> {
  list: List<Pacer> | undefined = undefined;
  previous: Pacer | undefined = undefined;
  next: Pacer | undefined = undefined;
  readonly #waiters = new List<Entry<() => void>>();
  readonly #transport: Transport | undefined;
  /** How many bytes the peer must have taken for an item to be sent in spite of a backlog. */
  #nextItemAt = 0;

  /** @param transport Given for streams that write to a connection. */
  constructor(transport?: Transport) {
    this.#transport = transport;
  }

  get waiting(): number {
    return this.#waiters.size;
  }

  /** Under a lasting backlog, streams may still send one byte for every two that the peer reads. */
  get isCongested(): boolean {
    const transport = this.#transport;
    return (
      transport !== undefined &&
      transport.backlog >= MAX_BACKLOG &&
      transport.bytesTaken < this.#nextItemAt
    );
  }

  /** Whether a stream may move an item now. If not, it must `wait`. */
  mayGo(): boolean {
    return !this.isCongested && (isWorkerd || hasTime());
  }

  wait(): Promise<void> {
    return new Promise((resume) => {
      this.#waiters.push(entryOf(resume));
      this.review();
    });
  }

  onSent(bytes: number): void {
    const transport = this.#transport;
    if (!transport || transport.backlog < MAX_BACKLOG) return void (this.#nextItemAt = 0);
    const from = Math.max(this.#nextItemAt, transport.bytesTaken - PROGRESS_BYTES);
    this.#nextItemAt = from + 2 * bytes;
  }

  /** Due whenever the backlog may have shrunk. */
  review(): void {
    if (this.#waiters.size === 0 || this.list !== undefined || this.isCongested) return;
    if (isWorkerd) return this.resumeNext(); // it takes no turns
    due.push(this);
    hasTime();
  }

  resumeNext(): void {
    if (!this.isCongested) this.#waiters.shift()!.value();
    this.review();
  }
}
