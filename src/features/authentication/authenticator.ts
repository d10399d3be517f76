import { withoutReservedKeys, type Metadata } from "../../codec/metadata.js";
import { isObject } from "../../codec/values.js";
import { isDeliberate, notExecuted, type Failure } from "../../runtime/base/errors.js";
import type { Report } from "../../runtime/base/report.js";
import type { ServerSettings } from "../../runtime/server/calls/budgets.js";
import type { Router } from "../../runtime/server/calls/handshake.js";
import type { Gate } from "../../runtime/server/listener.js";
import type { ReceivedRequest } from "../../runtime/wire/handshake.js";
import type { Arrival, Origin } from "../../transports/origin.js";
import { HoldingReader } from "./holding-reader.js";
import { Logins } from "./logins.js";
import type { Verdict } from "./verdict.js";

/** What is known of a caller before its schema is read. */
export interface Caller extends Origin {
  /** The `credentials` of `connect`, or a foreign client's handshake metadata. */
  readonly credentials: Metadata;
}

/** Returns who the caller is. A falsy value or a throw turns it away. */
export type Authenticate = (caller: Caller) => Verdict | Promise<Verdict>;

const NOT_ACCEPTED = notExecuted("UNAUTHENTICATED", "the server does not accept this caller");
const TOO_MANY = notExecuted(
  "RESOURCE_EXHAUSTED",
  "too many callers are waiting for the server's authenticate hook",
);

/** Runs the user's hook for each caller, within the budget that strangers share. */
export class Authenticator {
  readonly #hook: Authenticate;
  readonly #report: Report;
  readonly #logins: Logins;

  constructor(hook: Authenticate, { handshakeTimeoutMs, report }: ServerSettings) {
    this.#hook = hook;
    this.#report = report;
    this.#logins = new Logins(handshakeTimeoutMs);
  }

  /** Puts the hook before a router. */
  protect(router: Router, origin: Arrival): [Router, Gate] {
    let refusal: Failure | undefined;
    const gate: Gate = (reader, connection) =>
      new HoldingReader(reader, connection, async (request) => {
        const verdict = await connection.runInContext(() => this.#ask(origin, request));
        if (typeof verdict === "string") connection.principal = verdict;
        else refusal = verdict;
      });
    return [
      { route: (hello) => refusal ?? router.route(hello), onRefused: router.onRefused },
      gate,
    ];
  }

  async #ask(origin: Arrival, request: ReceivedRequest): Promise<string | Failure> {
    const { address, port, certificate, headers } = origin;
    const credentials = withoutReservedKeys(request.metadata);
    const release = this.#logins.reserve(request.metadataBytes);
    if (release === undefined) return TOO_MANY;
    try {
      const verdict = await this.#hook({ address, port, certificate, headers, credentials });
      if (!verdict) return NOT_ACCEPTED;
      const { principal, locals } = typeof verdict === "string" ? { principal: verdict } : verdict;
      if (typeof principal !== "string" || principal === "" || !isObject(locals ?? {})) {
        throw new TypeError("authenticate must return a string, or { principal, locals }");
      }
      origin.locals = locals;
      return principal;
    } catch (error) {
      if (isDeliberate(error)) return notExecuted(error.code, error.message);
      this.#report(error, { peer: { address, port, principal: undefined } });
      return NOT_ACCEPTED;
    } finally {
      release();
    }
  }
}
