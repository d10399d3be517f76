/** What threads and elections may ask of a service. Nothing else of it is open to them. */
import type { Protocol } from "../codec/protocol.js";
import type { BindingOptions } from "../runtime/server/calls/binding.js";
import type { Executor, Lane, Scheduler } from "../runtime/server/calls/lane.js";
import type { EndpointHandlers } from "./endpoints/config.js";
import type { Handle } from "./endpoints/context.js";
import type { RpcEndpoint } from "./endpoints/rpc-endpoint.js";
import type { ServiceSettings } from "./settings.js";

/** How an add-on changes the endpoint that it starts. */
export interface EndpointExtension extends Pick<BindingOptions, "veto"> {
  readonly executor?: Executor;
  /** In place of the endpoint's own protocol and methods. */
  readonly protocol?: Protocol;
  readonly handlers?: EndpointHandlers;
  /** Goes around the service's interceptors. */
  readonly wrap?: (next: Handle) => Handle;
  /** Runs after the endpoint's own hook, also if that fails. */
  readonly onStop?: () => unknown;
}

export interface RunningEndpoint {
  /** Settles as `RpcService.start` does. */
  readonly started: Promise<void>;
  readonly isStopping: () => boolean;
  /** Ends the grace period of a stop. */
  readonly abortCalls: () => void;
}

export interface AddOnHost {
  readonly settings: ServiceSettings;
  readonly isClosing: () => boolean;
  readonly createScheduler: () => Scheduler;
  /** For an executor: starts the first call of the lane that its scheduler has chosen. */
  readonly startNext: (lane: Lane, now: number) => void;
  start(endpoint: RpcEndpoint<Protocol>, extension: EndpointExtension): RunningEndpoint;
}

/** The key of an `RpcService`'s `AddOnHost`. */
export const ADD_ON_HOST = Symbol("rpcgen.addOnHost");
