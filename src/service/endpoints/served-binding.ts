import { Binding, type BindingOptions } from "../../runtime/server/calls/binding.js";
import { Account, type Budgets } from "../../runtime/server/calls/budgets.js";
import type { Hello } from "../../runtime/server/calls/handshake.js";
import { Lane, type Executor } from "../../runtime/server/calls/lane.js";
import type { SessionParts } from "../../runtime/server/calls/session.js";
import { isSelf } from "../local.js";
import { MethodStats, recordCall, type Counters } from "../stats.js";

interface ServedOptions extends BindingOptions {
  readonly executor: Executor;
  /** One lane for all callers, in place of one each. */
  readonly lane: Lane | undefined;
  readonly fencingToken: bigint | undefined;
}

/** A caller's lane and account. */
interface Share {
  readonly lane: Lane;
  readonly account: Account;
  sessions: number;
}

/** A binding, with the lanes of its callers and the statistics of its methods. */
export class ServedBinding extends Binding {
  declare readonly options: ServedOptions;
  /** In the order of the protocol's methods. */
  readonly stats: readonly MethodStats[];
  /** Over HTTP each request is a connection, so those of one caller share a lane and an account. */
  readonly #httpCallers = new Map<string, Share>();

  constructor(options: ServedOptions, counters: Counters) {
    const stats = options.protocol.methods.map(() => new MethodStats());
    const onCallEnd: BindingOptions["onCallEnd"] = (call, error) => {
      recordCall(call, error, stats, counters);
      options.onCallEnd?.(call, error);
    };
    super({ ...options, onCallEnd });
    this.stats = stats;
  }

  /** Gives a caller its place in the queue, until it calls `leave`. */
  join(
    { connection, request }: Hello,
    budgets: Budgets,
  ): Pick<SessionParts, "lane" | "isLaneShared" | "account"> & { leave: () => void } {
    const { executor, lane: mailbox } = this.options;
    const { isPersistent, address } = connection.info;
    const caller = connection.principal ?? request.capabilities.id ?? address;
    const shares = isPersistent ? undefined : this.#httpCallers;
    const share = shares?.get(caller) ?? {
      lane: mailbox ?? new Lane(caller, executor, budgets),
      account: new Account(budgets),
      sessions: 0,
    };
    if (share.sessions++ === 0) shares?.set(caller, share);
    if (mailbox === undefined) share.lane.keepsTurn = isSelf(connection);
    const leave = (): void => void (--share.sessions === 0 && shares?.delete(caller));
    const isLaneShared = mailbox !== undefined || !isPersistent;
    return { lane: share.lane, isLaneShared, account: share.account, leave };
  }
}
