/** What a client does and expects. Each gets the package's parts from client.js. */
import { calls, tells } from "./calls.js";
import { fencing, retries } from "./guarantees.js";
import { conversations, streams } from "./streams.js";

const web = { ...calls, ...streams, ...retries };
const http = { ...web, ...tells, ...fencing };
const tcp = { ...http, ...conversations };

export const scenariosFor = (transport) => ({ web, http, tcp })[transport];
