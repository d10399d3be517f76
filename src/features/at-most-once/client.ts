import { toError } from "../../runtime/base/errors.js";
import { nextMicrotask, performance } from "../../runtime/base/platform.js";
import type { ClientCall } from "../../runtime/client/call.js";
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

interface IssuedTicket extends OnceTicket {
  readonly resendUntil: number;
}

/** Marks a connection's at-most-once calls, so that the server's retry cache knows their retries. */
export function onceTickets({ features, id }: Capabilities, outbox: Outbox): TicketIssuer {
  const incarnation = features & RETRY_CACHE ? id : undefined;
  return {
    issue(call) {
      if (call.method.retry !== "atMostOnce" || call.method.kind !== "ask") return;
      const now = performance.now();
      let ticket = call.ticket as IssuedTicket | undefined;
      if (!call.mayHaveRun) {
        const resendUntil = now + RETRY_HORIZON_MS;
        ticket = incarnation ? { callId: ++lastCallId, incarnation, resendUntil } : undefined;
      } else if (!ticket || ticket.incarnation !== incarnation || now > ticket.resendUntil) {
        const message = `the connection was lost, and the server no longer knows whether ${call.method.name} ran`;
        throw toError({ code: "UNAVAILABLE", message, outcome: "unknown" });
      }
      call.ticket = ticket;
      if (ticket) call.metadata = { ...call.metadata, ...ticketToMetadata(ticket) };
    },

    onAnswered(call) {
      // A call with a lost attempt stays in the cache, as that attempt may yet arrive.
      if (call.mayHaveRun) return;
      const { callId } = call.ticket as OnceTicket; // a refused call may get another, elsewhere
      // In a microtask, so that it shares a write with whatever the caller sends next.
      nextMicrotask(() => sendControl(outbox, FORGET, callId));
    },
  };
}

/** A browser posts a request again, unasked, if a reused socket closes before the answer. */
export function markForRepeats(call: ClientCall): void {
  if (call.method.retry !== "atMostOnce") return;
  const ticket = { incarnation: ANY_INCARNATION, callId: ++lastCallId };
  call.metadata = { ...call.metadata, ...ticketToMetadata(ticket) };
}
