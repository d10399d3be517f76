/** What a JSON call and its OpenAPI document must agree on, beside the forms of its values. */

export const JSON_TYPE = "application/json";
export const JSON_LINES_TYPE = "application/x-ndjson";

export const JSON_HEADERS = {
  timeoutMs: "rpcgen-timeout-ms",
  metadata: "rpcgen-metadata",
  credentials: "rpcgen-credentials",
  fencingToken: "rpcgen-fencing-token",
};

/** As google.rpc.Code maps them. */
// prettier-ignore
export const STATUS_OF_CODE = {
  CANCELLED: 499, UNKNOWN: 500, INVALID_ARGUMENT: 400, DEADLINE_EXCEEDED: 504, NOT_FOUND: 404,
  ALREADY_EXISTS: 409, PERMISSION_DENIED: 403, RESOURCE_EXHAUSTED: 429, FAILED_PRECONDITION: 400,
  ABORTED: 409, OUT_OF_RANGE: 400, UNIMPLEMENTED: 501, INTERNAL: 500, UNAVAILABLE: 503,
  DATA_LOSS: 500, UNAUTHENTICATED: 401,
};
