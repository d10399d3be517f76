import type { ParsedProtocol } from "../../codec/resolution/parse.js";
import { notExecuted } from "../../runtime/base/errors.js";
import { quote } from "../../runtime/base/report.js";
import type { Binding } from "../../runtime/server/calls/binding.js";
import { cachedRoutes, type Routes } from "../../runtime/server/calls/routes.js";
import { parseOwn, translate, uploadedItems } from "./translation.js";

/** The routes to an endpoint, for a caller that has another version of its protocol. */
export function translatedRoutes(binding: Binding, caller: ParsedProtocol): Routes {
  return cachedRoutes((name) => {
    const route = binding.routes(name);
    const theirs = caller.messages.get(name);
    if (theirs === undefined) {
      if (binding.findMethod(name) === undefined) return route;
      const problem = `the caller's protocol has no method ${quote(name)}`;
      return { ...route, refusal: notExecuted("UNIMPLEMENTED", problem) };
    }
    const ours = parseOwn(binding.protocol).messages.get(name);
    const request = { writer: theirs.request, reader: ours?.request, key: "" };
    const items = { writer: uploadedItems(theirs), reader: uploadedItems(ours), key: "item" };
    const isTell = theirs.oneWay || route.isTell;
    return {
      ...route,
      readRequest: translate(route.readRequest, request),
      readItem: route.readItem && translate(route.readItem, items),
      isOneWay: theirs.oneWay,
      isTell,
      skipsQueueLimits: isTell,
    };
  });
}
