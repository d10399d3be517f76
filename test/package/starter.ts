import { expect } from "vitest";

/** Types the commands that `rpcgen init` printed, and expects a call from client to server. */
export async function followInit({ run, start }, printed, env = {}) {
  const commands = printed
    .split("Next, run:\n")[1]
    .trimEnd()
    .split("\n")
    .map((line) => line.split("#")[0].trim().split(" "));
  for (const command of commands.slice(0, -2)) await run(command, env);
  const server = await start(commands.at(-2), { ...env, PORT: "0" });
  const greeting = await run(commands.at(-1), { ...env, PORT: String(server.port) });
  expect(greeting).toMatch(/^Hello, world \(\d{4}-/);
  await server.stop();
}
