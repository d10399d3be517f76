import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { statSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { samplesOf } from "../docs/pages.js";
import { ordersCopy } from "../examples/orders-copy.js";
import { newPage } from "./chromium.js";

async function start({ cwd }) {
  // Below the ports that the system hands out.
  const port = randomInt(20_000, 30_000);
  const env = { ...process.env, PORT: `${port}` };
  const child = spawn(process.execPath, ["--import=tsx", "start.ts"], { cwd, env });
  const closed = once(child, "close");
  onTestFinished(async () => void (child.kill(), await closed));
  const printed = { out: "", errors: "" };
  child.stdout.on("data", (text) => (printed.out += text));
  child.stderr.on("data", (text) => (printed.errors += text));
  await expect.poll(() => printed.out + printed.errors).toContain("Press Enter");
  return { child, port, printed };
}

test("a user follows the guide's last steps", { timeout: 180_000 }, async () => {
  const copy = await ordersCopy();
  const { child, port, printed } = await start(copy);
  const page = await newPage();
  // Or Vite would reload the page at a time of its own choosing.
  await page.route("**/@vite/client", (route) => route.fulfill({ contentType: "text/javascript" }));
  await page.goto(`http://127.0.0.1:${port}`);
  await page.getByLabel("Your name").fill("ann");
  await page.getByRole("button", { name: "Log in" }).click();
  await page.getByRole("button", { name: "Order" }).click();
  await page.getByText("name an item").waitFor();

  await page.getByLabel("Item").fill("jam");
  await page.getByRole("button", { name: "Order" }).click();
  const buffer = Buffer.alloc(3 * 2 ** 20);
  await page
    .getByLabel("Attach a file")
    .setInputFiles({ name: "a", mimeType: "image/png", buffer });
  const attached = () => copy.list("data").filter((name) => name.endsWith(".file"));
  await expect.poll(attached).toHaveLength(1);
  expect(statSync(copy.path(`data/${attached()[0]}`)).size).toBe(buffer.length);
  expect(await page.locator("progress").evaluate((bar) => bar.value)).toBe(1);
  await page.getByText("delivered").waitFor();

  const [{ code: commands }] = samplesOf("docs/guide.md", ["sh"]);
  const { stdout } = await copy.run("sh", ["-c", commands.replaceAll("5173", port)]);
  expect(JSON.parse(stdout.replace(/^null/, ""))).toMatchObject({ customer: "ann", item: "tea" });

  const edit = (file, from, to) => copy.write(file, copy.read(file).replace(from, to));
  const [{ code: field }] = samplesOf("docs/guide.md", ["text"]);
  edit("contracts/idl/schemas.ts", "  id: string;\n", `$&${field}`);
  edit("orders/service.ts", "placedAt: new Date()", "$&, isPaid: false");
  await copy.rpcgen("generate");
  // The page now has the new contracts, and the gateway the old ones.
  await page.reload();
  await page.getByLabel("Your name").fill("ann");
  await page.getByRole("button", { name: "Log in" }).click();
  child.stdin.write("\n");
  let count = 2;
  do {
    await page.getByLabel("Item").fill(`oats ${++count}`);
    await page.getByRole("button", { name: "Order" }).click();
    await page.getByText(`1 × oats ${count}`, { exact: true }).waitFor();
    await page.waitForTimeout(500);
  } while (!printed.out.includes("have restarted"));
  await expect.poll(() => page.getByText("delivered").count()).toBe(count);
  expect(await page.getByRole("alert").textContent()).toBe("");
  expect(printed.errors).not.toContain("rpcgen:");
});
