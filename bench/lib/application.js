/** What the interceptors of every contestant do in the suite `application`. */
export const REQUEST_ID = "x-request-id";
export const TIMEOUT_MS = 5000;

let count = 0;

export const nextRequestId = () => `request-${count++}`;

export function noteRequestId(id) {
  if (typeof id !== "string") throw new Error("a call came without its request id");
}
