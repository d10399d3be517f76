import type { serveJson } from "./exchange.js";

export type ServeJson = typeof serveJson;

/** Requests that come before the module has loaded wait for it. */
export function loadJson(): ServeJson {
  let serve: ServeJson = (exchange, ...rest) =>
    void loading.then(() => exchange.hasResponded || serve(exchange, ...rest));
  const loading = import("./exchange.js").then((loaded) => (serve = loaded.serveJson));
  return (...args) => serve(...args);
}
