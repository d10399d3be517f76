/** `rpcgen/threads`: an endpoint whose handlers run in worker threads. */
export { handleOnThread } from "./inside.js";
export { serveOnThreads, type ThreadsOptions } from "./serve.js";
