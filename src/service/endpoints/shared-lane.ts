import type { Account } from "../../runtime/server/calls/budgets.js";
import type { ServerCall } from "../../runtime/server/calls/call.js";
import { Lane } from "../../runtime/server/calls/lane.js";
import { isSelf } from "../local.js";

/** How many of a caller's waiting calls keep their place ahead of those that others send later. */
const PLACES_KEPT = 8;

/**
 * One line for all callers, in order of arrival, except that a caller's long backlog takes turns
 * with the calls of others. Each call gets a number, one above its caller's last, and is sorted by it.
 */
export class SharedLane extends Lane {
  readonly #numbers = new Map<ServerCall, number>();
  readonly #lastOf = new Map<Account, ServerCall>();
  /** The highest number that has reached the front. */
  #now = 0;

  protected override insert(call: ServerCall): void {
    const { account, connection } = call.session;
    const isOwn = isSelf(connection);
    // The endpoint's own tasks go to the end, and are not overtaken unless what is ahead of them is.
    let previous = isOwn ? this.calls.last : this.#lastOf.get(account);
    const number = Math.max(this.#numberOf(previous), this.#now) + (isOwn ? 0 : 1);
    const place = Math.max(number, this.#now + PLACES_KEPT);
    let next = previous === undefined ? this.calls.first : previous.next;
    for (; next !== undefined && this.#numberOf(next) <= place; next = next.next) previous = next;
    this.calls.insertAfter(call, previous);
    this.#numbers.set(call, number);
    this.#lastOf.set(account, call);
  }

  override remove(call: ServerCall): void {
    const { account } = call.session;
    if (call === this.calls.first) this.#now = Math.max(this.#now, this.#numberOf(call));
    if (this.#lastOf.get(account) === call) this.#forgetLast(call);
    this.#numbers.delete(call);
    super.remove(call);
  }

  #forgetLast(call: ServerCall): void {
    const { account } = call.session;
    let earlier = call.previous;
    while (earlier !== undefined && earlier.session.account !== account) earlier = earlier.previous;
    if (earlier === undefined) this.#lastOf.delete(account);
    else this.#lastOf.set(account, earlier);
  }

  #numberOf(call: ServerCall | undefined): number {
    return call === undefined ? 0 : this.#numbers.get(call)!;
  }
}
