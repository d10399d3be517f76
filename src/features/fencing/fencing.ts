/** A fenced endpoint takes calls only from a client whose handshake has its token. */
import { notExecuted } from "../../runtime/base/errors.js";
import type { HandshakeOptions } from "../../runtime/client/handshake.js";
import type { Hello } from "../../runtime/server/calls/handshake.js";
import type { Guard } from "../../runtime/server/calls/session.js";
import { readCapability } from "../../runtime/wire/capabilities.js";

export function checkToken(token: unknown): bigint {
  if (typeof token !== "bigint") throw new TypeError("fencingToken must be a bigint");
  return token;
}

/** A client's handshake, with the token if there is one. */
export function withToken(options: HandshakeOptions, token: bigint | undefined): HandshakeOptions {
  if (token === undefined) return options;
  const capabilities = { ...options.capabilities, fencingToken: token.toString() };
  return { ...options, capabilities, needs: options.needs ?? "check a fencing token" };
}

/** The guard for a caller whose token is not the endpoint's, also where only one of them has any. */
export function fencingGuard(id: string, own: bigint | undefined, hello: Hello): Guard | undefined {
  const token = readCapability(hello.request.metadata, "rpcgen.fencingToken");
  if (token === own?.toString()) return undefined;
  const problem =
    own === undefined
      ? "is not fenced, so it cannot check a fencing token"
      : token === undefined
        ? "is fenced: connect with its fencingToken"
        : `does not take the fencing token ${token.slice(0, 40)}`;
  const refusal = notExecuted("FAILED_PRECONDITION", `the endpoint "${id}" ${problem}`);
  return { admit: () => refusal };
}
