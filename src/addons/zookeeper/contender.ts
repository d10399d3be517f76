import type { Protocol } from "../../codec/protocol.js";
import { ADD_ON_HOST, type RunningEndpoint } from "../../service/add-ons.js";
import type { CloseOptions } from "../../service/close-options.js";
import type { FencedRpcEndpoint } from "../../service/endpoints/rpc-endpoint.js";
import type { RpcService } from "../../service/rpc-service.js";
import { writeListing, type Groups } from "./listings.js";
import { Member, type MemberHost } from "./member.js";
import type { Entry, Session } from "./store.js";

interface Candidacy {
  readonly groups: Groups;
  readonly service: RpcService;
  readonly create: (fencingToken: bigint) => FencedRpcEndpoint<Protocol>;
}

/** The time from winning an election to the stop of the endpoint. */
interface Term {
  readonly session: Session;
  readonly endpoint: FencedRpcEndpoint<Protocol>;
  running?: RunningEndpoint;
  isOver: boolean;
}

/**
 * Stands in line, and leads while its entry is the oldest. Each term takes a new entry, whose order
 * is its fencing token, so a later leader always has a greater one.
 */
export class Contender extends Member {
  readonly #candidacy: Candidacy;
  #term: Term | undefined = undefined;

  constructor(host: MemberHost, candidacy: Candidacy) {
    super(host);
    this.#candidacy = candidacy;
  }

  get isLeader(): boolean {
    return this.#term !== undefined && isHeld(this.#term);
  }

  /** The endpoint drains while it still leads, so the next one does not start beside it. */
  protected override async onLeave(options: CloseOptions | undefined): Promise<void> {
    if (this.#term) await this.#candidacy.service.stop(this.#term.endpoint, options);
  }

  protected async attend(session: Session): Promise<void> {
    await this.removeEntries(session);
    if (!this.#mayLead()) return;
    const id = await this.add(session, this.#candidacy.groups.contenders, "");
    const entry = await this.#waitInLine(session, id);
    if (entry !== undefined) await this.#lead(session, entry);
  }

  #mayLead(): boolean {
    this.isLeaving ||= this.#candidacy.service[ADD_ON_HOST].isClosing();
    return !this.isLeaving;
  }

  async #waitInLine(session: Session, id: string): Promise<Entry | undefined> {
    const { contenders } = this.#candidacy.groups;
    while (this.#mayLead()) {
      const changed = this.nextChange(contenders);
      const line = await session.list(contenders);
      const place = line.findIndex((entry) => entry.id === id);
      if (place <= 0) return this.#mayLead() ? line[place] : undefined;
      this.onJoined();
      await changed;
    }
    return undefined;
  }

  async #lead(session: Session, { id, order }: Entry): Promise<void> {
    const { groups, create } = this.#candidacy;
    const endpoint = create(order);
    if (endpoint?.fencingToken !== order) {
      throw new TypeError("elect's function must return a FencedRpcEndpoint with the given token");
    }
    const term = (this.#term = { session, endpoint, isOver: false });
    try {
      await this.#start(term);
      const listing = writeListing(this.host.store, endpoint.getAddress(), order);
      await this.add(session, groups.servers, listing);
      this.onJoined();
      while (isHeld(term)) {
        const changed = this.nextChange(groups.contenders);
        const [first] = await session.list(groups.contenders);
        if (first?.id !== id) break;
        await changed;
      }
    } finally {
      await this.#end(term);
    }
  }

  #start(term: Term): Promise<void> {
    term.running = this.#candidacy.service[ADD_ON_HOST].start(term.endpoint, {
      veto: () => (isHeld(term) ? undefined : "no longer leads"),
      // Whoever stops the endpoint ends the term.
      onStop: () => {
        term.isOver = true;
        this.wake();
      },
    });
    return term.running.started;
  }

  async #end(term: Term): Promise<void> {
    const { service } = this.#candidacy;
    // Then whoever began the stop is told if it fails.
    const isStopping = term.running?.isStopping() || term.isOver;
    term.isOver = true;
    if (term.running?.isStopping()) term.running.abortCalls();
    await service.stop(term.endpoint, { graceMs: 0 }).catch((error: unknown) => {
      if (!isStopping) this.host.report(error);
    });
    this.#term = undefined;
  }
}

function isHeld({ isOver, session }: Term): boolean {
  return !isOver && session.isAlive;
}
