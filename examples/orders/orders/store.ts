import { mkdir, readdir, readFile, rename, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { OrderCodec, type Order } from "@shop/contracts";
import { fromJson, toJson } from "rpcgen/json";

/** A folder in the place of a database, so that several processes share the orders. */
export async function openStore(folder: string) {
  await mkdir(folder, { recursive: true });

  async function read(name: string): Promise<Order> {
    return fromJson(OrderCodec, JSON.parse(await readFile(join(folder, name), "utf8")));
  }

  /** Nobody sees half a file. */
  async function write(name: string, data: string | AsyncIterable<Uint8Array>): Promise<number> {
    const [draft, path] = [join(folder, `${crypto.randomUUID()}.draft`), join(folder, name)];
    await writeFile(draft, data);
    await rename(draft, path);
    return (await stat(path)).size;
  }

  return {
    async ordersOf(customer: string): Promise<Order[]> {
      const names = (await readdir(folder)).filter((name) => name.endsWith(".json"));
      const orders = await Promise.all(names.map(read));
      return orders.filter((order) => order.customer === customer);
    },
    save: (order: Order) => write(`${order.id}.json`, JSON.stringify(toJson(OrderCodec, order))),
    saveFile: (order: Order, file: AsyncIterable<Uint8Array>) => write(`${order.id}.file`, file),
  };
}

export type Store = Awaited<ReturnType<typeof openStore>>;
