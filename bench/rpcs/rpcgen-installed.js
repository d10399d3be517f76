/** rpcgen as it is installed in the job's `project`, with the code that it generated there. */
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { HOST } from "../lib/net.js";

const importFrom = (project) => import(pathToFileURL(join(project, "index.js")));

export async function serve({ type }, { project }) {
  const { RpcService, EchoProtocol } = await importFrom(project);
  const server = new RpcService();
  server.serve(EchoProtocol, { [`echo${type}`]: async (value) => value });
  return (await server.listen()).port;
}

export async function connect({ type }, { project, port }) {
  const { RpcService, EchoProtocol } = await importFrom(project);
  const stub = new RpcService().connect(EchoProtocol, `avro://${HOST}:${port}`);
  const method = `echo${type}`;
  return { call: (value) => stub[method](value) };
}
