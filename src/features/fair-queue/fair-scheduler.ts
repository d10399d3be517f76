import { List } from "../../runtime/base/list.js";
import { performance } from "../../runtime/base/platform.js";
import type { Lane, Scheduler } from "../../runtime/server/calls/lane.js";

// Hadoop's defaults.
const WEIGHTS = [8, 4, 2, 1];
/** A caller sinks a level at each of these shares of all recent calls. */
const SHARES = [0.125, 0.25, 0.5];
const HALF_LIFE_MS = 5000;

/** The level that each turn of a round goes to. */
const ROUND = WEIGHTS.flatMap((weight, level) => Array<number>(weight).fill(level));

/** Hadoop's FairCallQueue with its decaying costs. It ranks lanes, so a lane's order is kept. */
export class FairScheduler implements Scheduler {
  readonly #levels = WEIGHTS.map(() => new List<Lane>());
  readonly #costs = new Map<string, number>();
  #totalCost = 0;
  #decayedAt = performance.now();
  #turn = 0;

  get isEmpty(): boolean {
    return this.#levels.every(({ size }) => size === 0);
  }

  /** A heavy caller is refused first, so there is always room for a light one. */
  onOffer(lane: Lane): number {
    this.#decay();
    this.#costs.set(lane.caller, (this.#costs.get(lane.caller) ?? 0) + 1);
    this.#totalCost++;
    return 1 - this.#levelOf(lane) / WEIGHTS.length;
  }

  add(lane: Lane): void {
    this.#levels[this.#levelOf(lane)]!.push(lane);
  }

  next(): Lane {
    this.#turn = (this.#turn + 1) % ROUND.length;
    const due = this.#levels[ROUND[this.#turn]!]!;
    const lane = (due.size > 0 ? due : this.#levels.find(({ size }) => size > 0)!).shift()!;
    this.add(lane);
    return lane;
  }

  #levelOf({ caller }: Lane): number {
    const share = (this.#costs.get(caller) ?? 0) / (this.#totalCost || 1);
    return SHARES.findLastIndex((threshold) => share >= threshold) + 1;
  }

  #decay(): void {
    const halvings = Math.floor((performance.now() - this.#decayedAt) / HALF_LIFE_MS);
    if (halvings === 0) return;
    this.#decayedAt += halvings * HALF_LIFE_MS;
    this.#totalCost = 0;
    for (const [caller, cost] of this.#costs) {
      const left = Math.floor(cost / 2 ** halvings);
      if (left > 0) this.#costs.set(caller, left);
      else this.#costs.delete(caller);
      this.#totalCost += left;
    }
  }
}
