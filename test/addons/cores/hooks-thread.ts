/** Handlers behind an interceptor and a schema of the thread's own. */
import { handleOnThread } from "rpcgen/threads";
import { LabProtocol } from "../../../generated/testing/lab.js";

const validate = (value) => (value ? { value } : { issues: [{ message: "is empty" }] });

handleOnThread(
  LabProtocol,
  {
    echo(text, { locals, headers, responseHeaders }) {
      responseHeaders?.append("set-cookie", "id=2");
      return JSON.stringify([text, locals, headers?.cookie]);
    },
  },
  {
    validate: { echo: [{ "~standard": { validate } }] },
    interceptors: [{ server: ({ context }, next) => ((context.locals.thread = true), next()) }],
  },
);
