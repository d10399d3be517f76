/** The server's side of the handshake: who calls, with which protocol, and to which endpoint. */
import { defaultLimits } from "../../codec/limits.js";
import type { Peer } from "../../codec/method.js";
import { writeBytes } from "../../codec/writer-pool.js";
import { copyContext, type AsyncContext } from "../platform.js";
import { report } from "../report.js";
import { codecFailure, isDeliberate, notExecuted, toError, type Failure } from "../rpc-error.js";
import { LOCAL_ORIGIN, type Origin } from "../transport/transport.js";
import { toHex } from "../wire/bytes.js";
import {
  protocolText,
  writeHandshakeResponse,
  type HandshakeResponse,
  type ReceivedRequest,
} from "../wire/handshake.js";
import { MAX_CREDENTIAL_BYTES, NO_METADATA, withoutReservedKeys } from "../wire/metadata.js";
import {
  CONTROL,
  RETRY_CACHE,
  ROUTING,
  termsFrom,
  termsToMetadata,
  WINDOW_BYTES,
  WINDOW_CALLS,
  type Terms,
} from "../wire/terms.js";
import { Binding } from "./binding.js";
import type { CallerProtocol } from "./caller-protocols.js";
import { Lane } from "./lane.js";
import { TOO_MANY_LOGINS } from "./logins.js";
import { Routes } from "./routes.js";
import type { Server } from "./server.js";
import type { Session } from "./session.js";
import { Account } from "./shares.js";

/** How a caller came in. */
export interface Entrance {
  readonly origin: Origin;
  /** A connection, and not one HTTP exchange. */
  readonly isPersistent: boolean;
  /** The endpoint that an HTTP request's path names. */
  readonly endpoint?: string | undefined;
  /** An endpoint's calls to itself, which need no credentials. */
  readonly isSelf?: boolean | undefined;
}

/** With neither `open` nor a refusal, the caller must send its protocol's text. */
export interface Greeting {
  readonly response: Uint8Array;
  /** Makes the session, which holds budgets until it is left. */
  readonly open?: () => Session;
  readonly refusal?: Failure;
}

/** A handshake, and the call that rides on it. */
export interface FirstFrame extends ReceivedRequest {
  readonly serial: number;
  /** "" for a ping. */
  readonly method: string;
}

const CREDENTIALS_TOO_LARGE = notExecuted(
  "RESOURCE_EXHAUSTED",
  `credentials are limited to ${MAX_CREDENTIAL_BYTES} bytes`,
);
const NOT_AUTHENTICATED = notExecuted("UNAUTHENTICATED", "the server does not accept this caller");

/** One for each connection, as a caller is authenticated once however many handshakes it takes. */
export class Greeter {
  readonly #server: Server;
  readonly #entrance: Entrance;
  readonly #asyncContext: AsyncContext;
  #principal: string | undefined = undefined;

  constructor(server: Server, entrance: Entrance, asyncContext: AsyncContext) {
    this.#server = server;
    this.#asyncContext = asyncContext;
    this.#entrance = entrance;
  }

  get isAuthenticated(): boolean {
    const isTrusted = this.#server.settings.authenticate === undefined || this.#entrance.isSelf;
    return isTrusted || this.#principal !== undefined;
  }

  get #peer(): Peer {
    const { address, port } = this.#entrance.origin;
    return Object.freeze({ address, port, principal: this.#principal });
  }

  /** Throws only for terms that break the protocol, and never rejects. */
  greet(request: FirstFrame): Greeting | Promise<Greeting> {
    const terms = termsFrom(request.metadata);
    if (request.metadataBytes === Infinity)
      return this.#refuse(request, terms, CREDENTIALS_TOO_LARGE);
    if (this.isAuthenticated) return this.#answer(request, terms);
    const release = this.#server.logins.reserve(request.metadataBytes);
    if (release === undefined) return this.#refuse(request, terms, TOO_MANY_LOGINS);
    return this.#inOwnContext(() => this.#authenticate(request)).then((refusal) => {
      release();
      return refusal ? this.#refuse(request, terms, refusal) : this.#answer(request, terms);
    });
  }

  async #authenticate({ metadata }: FirstFrame): Promise<Failure | undefined> {
    const { settings } = this.#server;
    const caller = { ...this.#entrance.origin, credentials: withoutReservedKeys(metadata) };
    try {
      const verdict = await settings.authenticate!(caller);
      if (!verdict) return NOT_AUTHENTICATED;
      if (typeof verdict !== "string") throw new TypeError("authenticate must return a string");
      this.#principal = verdict;
      return undefined;
    } catch (error) {
      if (isDeliberate(error)) return notExecuted(error.code, error.message);
      report(settings, error, { peer: this.#peer });
      return NOT_AUTHENTICATED;
    }
  }

  #answer(request: FirstFrame, terms: Terms): Greeting {
    const { bindings, callerProtocols, isDraining } = this.#server;
    if (isDraining && this.#entrance.origin !== LOCAL_ORIGIN) {
      return this.#refuse(request, terms, notExecuted("UNAVAILABLE", "the server is closing"));
    }
    try {
      const caller = callerProtocols.find(request);
      const id = terms.endpoint ?? this.#entrance.endpoint;
      const guess = toHex(request.serverHash);
      const isOpen = id === undefined && caller === undefined;
      const candidates = isOpen ? bindings.forUnknown(guess, request.method) : [];
      const binding =
        id !== undefined
          ? bindings.withId(id)
          : (candidates[0] ?? bindings.forProtocol(caller?.name ?? ""));
      if (!(binding instanceof Binding)) return this.#refuse(request, terms, binding);
      if (binding.state !== "running" && !this.#entrance.isSelf) {
        return this.#refuse(request, terms, binding.unavailable);
      }
      const own = protocolText(binding.protocol);
      if (caller === undefined) {
        // Java and Python fail on a NONE that lacks the text. avsc fails on the text of a wrong protocol.
        const mayBeWrong = candidates.some(({ protocol }) => protocol !== binding.protocol);
        const server = mayBeWrong && this.#isFromAvsc(request, terms) ? undefined : own;
        const metadata = this.#state(terms, undefined);
        return { response: encode({ match: "NONE", server, metadata }) };
      }
      const metadata = this.#state(terms, binding);
      const [match, server] = own.key === guess ? (["BOTH"] as const) : (["CLIENT", own] as const);
      return {
        response: encode({ match, server, metadata }),
        open: () => this.#open(binding, caller, terms),
      };
    } catch (cause) {
      const failure = codecFailure(cause, "INVALID_ARGUMENT", "not-executed");
      const message = `cannot read the caller's protocol: ${failure.message}`;
      return this.#refuse(request, terms, { ...failure, message });
    }
  }

  /** It opens with a ping. So may Java, but with metadata, and never at serial 0. */
  #isFromAvsc({ method, serial, hasMetadata }: FirstFrame, { features }: Terms): boolean {
    if (features !== 0 || method !== "") return false;
    return this.#entrance.isPersistent ? serial === 0 : !hasMetadata;
  }

  #open(binding: Binding, caller: CallerProtocol, terms: Terms): Session {
    const peer = this.#peer;
    const { isPersistent, isSelf = false } = this.#entrance;
    const { callerProtocols, budgets } = this.#server;
    const routes = isSelf ? Routes.withTasks(binding) : caller.routesTo(binding);
    const name = peer.principal ?? terms.id ?? peer.address;
    const shared = (isPersistent ? undefined : binding.httpCallers.get(name)) ?? {
      lane: binding.mailbox ?? Object.assign(new Lane(name, binding.crew), { isSelf }),
      account: new Account(budgets),
      sessions: 0,
    };
    if (shared.sessions++ === 0 && !isPersistent) binding.httpCallers.set(name, shared);
    callerProtocols.use(caller, 1);
    return {
      binding,
      protocol: caller,
      routes,
      lane: shared.lane,
      account: shared.account,
      peer,
      terms,
      hasControl: isPersistent && (terms.features & CONTROL) !== 0,
      isSelf,
      fencedOut: binding.checkToken(terms.fencingToken),
      users: 1,
      onUnused() {
        callerProtocols.use(caller, -1);
        if (--shared.sessions === 0 && !isPersistent) binding.httpCallers.delete(name);
      },
    };
  }

  /** BOTH shows nothing of our protocol, and on NONE Java's client would try again for ever. */
  #refuse(request: FirstFrame, terms: Terms, refusal: Failure): Greeting {
    const { counters, bindings, settings } = this.#server;
    const metadata = this.#state(terms, undefined);
    counters.refusedConnections++;
    // A foreign client ignores the reply to a one-way call, so nobody else would know.
    const method = terms.features === 0 ? bindings.findTell(request.method) : undefined;
    if (method !== undefined) {
      this.#inOwnContext(() => report(settings, toError(refusal), { method, peer: this.#peer }));
    }
    return { response: encode({ match: "BOTH", server: undefined, metadata }), refusal };
  }

  #inOwnContext<T>(work: () => T): T {
    return copyContext(this.#asyncContext).runInAsyncScope(work);
  }

  /** Our terms, for a caller that stated its own. */
  #state({ features }: Terms, binding: Binding | undefined): HandshakeResponse["metadata"] {
    if (features === 0) return NO_METADATA;
    if (binding === undefined) return termsToMetadata({ features: ROUTING });
    const { settings, retryCache } = this.#server;
    const lasting = this.#entrance.isPersistent ? CONTROL | (retryCache ? RETRY_CACHE : 0) : 0;
    return termsToMetadata({
      features: ROUTING | (lasting & features),
      id: retryCache?.incarnation,
      maxMessageBytes: settings.maxMessageBytes,
      windowCalls: WINDOW_CALLS,
      windowBytes: WINDOW_BYTES,
      endpoint: binding.id,
    });
  }
}

function encode(response: HandshakeResponse): Uint8Array {
  return writeBytes(defaultLimits, writeHandshakeResponse, response);
}
