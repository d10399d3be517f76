/** Handlers behind an interceptor and a schema of the thread's own. */
import { RpcError } from "rpcgen";
import { handleOnThread } from "rpcgen/threads";
import { LabProtocol } from "../../../generated/testing/lab.js";

const validate = (value) => (value ? { value } : { issues: [{ message: "is empty" }] });

let writes = 0;
let abandoned: Promise<unknown> | undefined;

/** As a timeout does, while an async schema is at work. */
function giveUpOnWrites({ method }, next) {
  if (method !== "write") return next();
  abandoned = next().catch(() => {});
  throw new RpcError("ABORTED", "gave up");
}
const slowly = (value) => new Promise((resolve) => setImmediate(resolve, { value }));

handleOnThread(
  LabProtocol,
  {
    echo(text, { locals, headers, responseHeaders }) {
      responseHeaders?.append("set-cookie", "id=2");
      return JSON.stringify([text, locals, headers?.cookie]);
    },
    write: () => String(++writes),
    read: async () => (await abandoned, String(writes)),
  },
  {
    validate: {
      echo: [{ "~standard": { validate } }],
      write: [{ "~standard": { validate: slowly } }],
    },
    interceptors: [
      { server: ({ context }, next) => ((context.locals.thread = true), next()) },
      { server: giveUpOnWrites },
    ],
  },
);
