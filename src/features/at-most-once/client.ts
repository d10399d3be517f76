import { toError } from "../../runtime/base/errors.js";
import { nextMicrotask, performance } from "../../runtime/base/platform.js";
import type { ClientCall, Ticket } from "../../runtime/client/call.js";
import type { TicketIssuer } from "../../runtime/client/framed-connection.js";
import type { Capabilities } from "../../runtime/wire/capabilities.js";
import { sendControl } from "../../runtime/wire/control.js";
import type { Outbox } from "../../runtime/wire/outbox.js";
import {
  ANY_INCARNATION,
  FORGET,
  RETRY_CACHE,
  RETRY_HORIZON_MS,
  ticketToMetadata,
  type OnceTicket,
} from "./ticket.js";

// One count for the process, so that no two links of a service give out the same id.
let lastCallId = 0;

interface IssuedTicket extends OnceTicket, Ticket {
  readonly resendUntil: number;
}

/** Marks a connection's at-most-once calls, so that the server's retry cache knows their retries. */
export function onceTickets({ features, id }: Capabilities, outbox: Outbox): TicketIssuer {
  const incarnation = features & RETRY_CACHE ? id : undefined;
  return {
    issue(call) {
      if (call.method.retry !== "atMostOnce" || call.method.kind !== "ask") return;
      const now = performance.now();
      if (!call.mayHaveRun)
        return call.setTicket(incarnation ? newTicket(incarnation, now) : undefined);
      const ticket = call.ticket as IssuedTicket | undefined;
      if (ticket && ticket.incarnation === incarnation && now <= ticket.resendUntil) return;
      const message = `the connection was lost, and the server no longer knows whether ${call.method.name} ran`;
      throw toError({ code: "UNAVAILABLE", message, outcome: "unknown" });
    },

    onAnswered(call) {
      // A call with a lost attempt stays in the cache, as that attempt may yet arrive.
      if (call.mayHaveRun) return;
      const { callId } = call.ticket as IssuedTicket; // a refused call may get another, elsewhere
      // In a microtask, so that it shares a write with whatever the caller sends next.
      nextMicrotask(() => sendControl(outbox, FORGET, callId));
    },
  };
}

function newTicket(incarnation: string, now: number): IssuedTicket {
  const ticket = { incarnation, callId: ++lastCallId };
  return { ...ticket, metadata: ticketToMetadata(ticket), resendUntil: now + RETRY_HORIZON_MS };
}

/** A browser posts a request again, unasked, if a reused socket closes before the answer. */
export function markForRepeats(call: ClientCall): void {
  if (call.method.retry !== "atMostOnce") return;
  const ticket = { incarnation: ANY_INCARNATION, callId: ++lastCallId };
  call.ownMetadata = { ...call.ownMetadata, ...ticketToMetadata(ticket) };
}
