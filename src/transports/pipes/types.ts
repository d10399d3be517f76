/** A WebSocket (the standard one, or that of `ws`), a MessagePort, a Worker, or a worker's scope. */
export type OpenPipe =
  | { readonly readyState: number; send(data: never): unknown; close(): unknown }
  | { postMessage(message: never): unknown };

/** Node's `IncomingMessage`, or a `Request`. */
export interface UpgradeRequest {
  readonly url?: string | undefined;
  readonly headers: object;
}

/** A WebSocket needs one of these, since CORS does not keep other origins' pages away from it. */
export interface PipeOptions {
  /** The request that opened it. It gives the headers, the endpoint and the page's origin. */
  readonly request?: UpgradeRequest | undefined;
  /** This side dialled it, and so knows its peer. */
  readonly dialled?: boolean | undefined;
}
