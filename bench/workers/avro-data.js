import assert from "node:assert/strict";
import { once } from "node:events";
import { createWriteStream } from "node:fs";
import { createServer } from "node:http";
import { finished } from "node:stream/promises";
import { readAvroFile, SchemaRegistry, writeAvroFile } from "rpcgen/avro";
import { checkEcho } from "../lib/check.js";
import { generatedFor } from "../lib/generated.js";
import { loadWorkload } from "../workloads.js";

const workload = loadWorkload("medium");
const { values } = workload;
const { codec } = await generatedFor(workload);
/** By figure: does some work, and gives the count of records. */
let operations;
/** Results escape, so the work cannot be optimised away. */
let last;

function* repeat(rows, count) {
  for (let i = 0; i < count; i++) yield rows[i % rows.length];
}

const rpcgenFile = ({ path, compression, count }) => ({
  write: () => writeAvroFile(path, codec, repeat(values, count), { compression }).then(() => count),
  async read() {
    let seen = 0;
    for await (last of readAvroFile(path, codec)) seen++;
    return seen;
  },
});

/** By events, which is avsc's fastest way. Unlike ours, its file is not synced. */
async function avscFile({ path, compression, count }) {
  const { default: avsc } = await import("avsc");
  const { avscFor } = await import("../lib/avsc.js");
  const { type, prepare } = await avscFor(workload);
  const rows = values.map(prepare);
  return {
    async write() {
      const encoder = new avsc.streams.BlockEncoder(type, { codec: compression });
      const file = encoder.pipe(createWriteStream(path));
      for (const row of repeat(rows, count)) if (!encoder.write(row)) await once(encoder, "drain");
      encoder.end();
      await finished(file);
      return count;
    },
    async read() {
      let seen = 0;
      const decoder = avsc.createFileDecoder(path, { parseHook: () => type });
      await finished(decoder.on("data", (record) => ((last = record), seen++)));
      return seen;
    },
  };
}

export async function prepareFile(job) {
  operations = await (job.contestant === "rpcgen" ? rpcgenFile : avscFile)(job);
  assert.equal(await operations.write(), await operations.read());
  assert.equal(last.id, values[(job.count - 1) % values.length].id);
}

export async function prepareRegistry({ contestant }) {
  const answer = JSON.stringify({ id: 1, schema: codec.schemaText });
  const server = createServer((_, response) => {
    response.writeHead(200, { "content-type": "application/json" }).end(answer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  let client = new SchemaRegistry({ url }).subject("orders", codec);
  const messages = await Promise.all(values.map(client.encode));
  checkEcho(await client.decode(messages[0]), values[0]);
  if (contestant !== "rpcgen")
    client = new (await import(contestant)).SchemaRegistry({ host: url });
  assert.equal((await client.decode(messages[0])).id, values[0].id);
  server.close().closeAllConnections();
  operations = {
    async decode() {
      for (let i = 0; i < 1024; i++) last = await client.decode(messages[i % messages.length]);
      return 1024;
    },
  };
}

export async function measure(ms) {
  const rates = {};
  for (const [figure, operation] of Object.entries(operations)) {
    const start = performance.now();
    let count = 0;
    while (performance.now() - start < ms) count += await operation();
    rates[figure] = (1000 * count) / (performance.now() - start);
  }
  return rates;
}

/** In bytes. */
export async function peakMemory({ action, path, bytes }) {
  const size = values.reduce((sum, value) => sum + codec.encode(value).length, 0) / values.length;
  const count = Math.ceil(bytes / size);
  assert.equal(await rpcgenFile({ path, count })[action](), count);
  return 1024 * process.resourceUsage().maxRSS;
}
