/** Compares what each caller was told with what the servers wrote down. */

export interface Call {
  /** The method. */
  kind: string;
  /**
   * "acknowledged", an error's outcome, "told" for a tell that was taken, "left" for a stream that
   * its reader left, or "pending" or "wrong".
   */
  verdict: string;
}

/** `onError` does not say which tell was lost, so the tells of one service are counted together. */
export interface Tells {
  ids: number[];
  /** Of each that was reported lost. */
  outcomes: string[];
}

export interface Ledger {
  /** By id. */
  calls: Call[];
  tells: Tells[];
  /** "ran" as a handler begins; "whole" or "torn" where an upload has ended with no error. */
  entries: [id: number, event: string][];
  kills: number;
  /** The method that may run twice. */
  idempotent?: string;
}

/** Returns the ids of the calls that break each rule. */
export function audit({ calls, tells, entries, kills, idempotent }: Ledger) {
  const count = (wanted) => {
    const counts = new Uint32Array(calls.length);
    for (const [id, event] of entries) if (event === wanted) counts[id]++;
    return counts;
  };
  const [runs, whole, torn] = ["ran", "whole", "torn"].map(count);
  const ids = (isWrong) => [...calls.keys()].filter((id) => isWrong(calls[id], id));
  const hasRun = ["acknowledged", "executed", "left"];
  const { untrue, silent } = auditTells(tells, runs);
  return {
    "ran twice": ids(({ kind }, id) => kind !== idempotent && runs[id] > 1),
    "ran, but was not-executed": [
      ...ids(({ verdict }, id) => verdict === "not-executed" && runs[id] > 0),
      ...untrue,
    ],
    "never ran, but was said to": ids(({ verdict }, id) => hasRun.includes(verdict) && !runs[id]),
    // A tell is acknowledged just before its handler begins, so each kill may fall between the two.
    "lost in silence": silent.length > kills ? silent : [],
    "never settled": ids(({ verdict }) => verdict === "pending"),
    "got a wrong answer or stream": ids(({ verdict }) => verdict === "wrong"),
    "uploaded in part, but looked whole": ids(
      ({ kind, verdict }, id) =>
        torn[id] > 0 || (kind === "upload" && verdict === "acknowledged" && !whole[id]),
    ),
  };
}

function auditTells(tells: Tells[], runs: Uint32Array) {
  const [untrue, silent] = [[], []];
  for (const { ids, outcomes } of tells) {
    const lost = ids.filter((id) => runs[id] === 0);
    const denied = outcomes.filter((outcome) => outcome === "not-executed").length;
    if (denied > lost.length)
      untrue.push(...ids.filter((id) => runs[id]).slice(lost.length - denied));
    silent.push(...lost.slice(outcomes.length));
  }
  return { untrue, silent };
}
