import { Agent, request } from "node:http";
import { HOST } from "./net.js";

export const newAgent = () => new Agent({ keepAlive: true, noDelay: true });

export function readJson(message, onValue) {
  const parts = [];
  message.on("data", (part) => parts.push(part));
  message.on("end", () => onValue(JSON.parse(Buffer.concat(parts).toString())));
}

/** Gives a function that posts a value as JSON, and resolves to the answer's. */
export function jsonCaller(port, path) {
  const headers = { "content-type": "application/json" };
  const target = { host: HOST, port, path, method: "POST", headers, agent: newAgent() };
  return (value) =>
    new Promise((resolve, reject) => {
      const outgoing = request(target, (response) => readJson(response, resolve));
      outgoing.on("error", reject);
      outgoing.end(JSON.stringify(value));
    });
}
