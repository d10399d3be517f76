import { execFile, spawn } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import {
  AvroDeserializer,
  AvroSerializer,
  SchemaRegistryClient,
  SerdeType,
} from "@confluentinc/schemaregistry";
import { transformSync } from "esbuild";
import { Kafka, logLevel, Partitioners } from "kafkajs";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { SchemaRegistry } from "rpcgen/avro";
import { project, root } from "../cli/project.js";
import { codecFor, record } from "../data/support.js";
import { samplesOf } from "../docs/pages.js";
import { generateFrom } from "../support/generate.js";
import { python, startBroker, startRegistry } from "./servers.js";

const V1 = record("Order", { id: "string", cents: "long" });
const withField = (schema, name) => ({
  ...schema,
  fields: [{ name, type: "string", default: "none" }, ...schema.fields],
});
const V2 = withField(V1, "note");
const V3 = withField(V2, "coupon");

let broker, url, kafka, registry, OrderCodec;

beforeAll(async () => {
  [broker, url, OrderCodec] = await Promise.all([startBroker(), startRegistry(), codecFor(V2)]);
  registry = new SchemaRegistry({ url, timeoutMs: 50_000 });
  kafka = new Kafka({
    brokers: [broker],
    logLevel: logLevel.NOTHING,
    connectionTimeout: 30_000,
    retry: { retries: 10 },
  });
});

async function send(topic, ...values) {
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  await producer.send({ topic, messages: values.map((value) => ({ value })) });
  await producer.disconnect();
}

async function receive(topic, count) {
  const consumer = kafka.consumer({ groupId: topic, maxWaitTimeInMs: 100 });
  onTestFinished(() => consumer.disconnect());
  const values = [];
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void values.push(message.value) });
  await expect.poll(() => values).toHaveLength(count);
  return values;
}

async function post(path, body, method = "POST") {
  const headers = { "content-type": "application/vnd.schemaregistry.v1+json" };
  const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
  expect(response.status).toBe(200);
  return response.json();
}

const register = (subject, schema, references = []) =>
  post(`/subjects/${subject}/versions`, { schema: JSON.stringify(schema), references });

const VERSIONS = [
  ["older", V1, {}, {}],
  ["newer", V3, { note: "theirs", coupon: "c" }, { note: "ours", coupon: "none" }],
];
const ours = { id: "é𝄞", cents: -(2n ** 50n), note: "ours" };

test.each(VERSIONS)(
  "Python's confluent-kafka, with the %s schema",
  async (age, schema, more, seen) => {
    const topic = `python-${age}`;
    const orders = registry.subject(`${topic}-value`, OrderCodec, { register: true });
    await send(topic, await orders.encode(ours), await orders.encode(null));
    const theirs = { id: "p", cents: 7, ...more };
    const options = { broker, url, topic, schema: JSON.stringify(schema), values: [theirs, null] };
    expect(await python("exchange", { ...options, total: 4 })).toEqual([
      { id: ours.id, cents: Number(ours.cents), ...seen },
      null,
      theirs,
      null,
    ]);
    expect(await Promise.all((await receive(topic, 4)).map(orders.decode))).toEqual([
      ours,
      null,
      { id: "p", cents: 7n, note: more.note ?? "none" },
      null,
    ]);
  },
);

test.each(VERSIONS)(
  "Confluent's Node serializer, with the %s schema",
  async (age, schema, more) => {
    const topic = `node-${age}`;
    const orders = registry.subject(`${topic}-value`, OrderCodec, { register: true });
    const message = await orders.encode(ours);
    const { id } = await register(`${topic}-value`, schema);
    const client = new SchemaRegistryClient({ baseURLs: [url], timeout: 50_000 });
    const serializer = new AvroSerializer(client, SerdeType.VALUE, { useSchemaId: id });
    await send(topic, message, await serializer.serialize(topic, { id: "n", cents: 7, ...more }));

    const [first, second] = await receive(topic, 2);
    const deserializer = new AvroDeserializer(client, SerdeType.VALUE, {});
    expect(await deserializer.deserialize(topic, first)).toEqual({
      ...ours,
      cents: Number(ours.cents),
    });
    expect(await orders.decode(second)).toEqual({ id: "n", cents: 7n, note: more.note ?? "none" });
  },
);

test("a schema with references is read, and is found by a lookup", async () => {
  const [Currency, Money] = [
    { type: "enum", name: "x.Currency", symbols: ["EUR", "USD"] },
    (currency) => record("x.Money", { cents: "long", currency }),
  ];
  const to = (subject) => [{ name: `x.${subject}`, subject, version: 1 }];
  await register("Currency", Currency);
  await register("Money", Money("x.Currency"), to("Currency"));
  const { id } = await register("bills", record("Bill", { total: "x.Money" }), to("Money"));

  const bills = registry.subject(
    "bills",
    await codecFor(record("Bill", { total: Money(Currency) })),
  );
  const bill = { total: { cents: 2n ** 62n, currency: "USD" } };
  const message = await bills.encode(bill);
  expect([message.readUInt32BE(1), await bills.decode(message)]).toEqual([id, bill]);
});

test("the registry's refusals are told from a bad message", async () => {
  const orders = registry.subject("strict", OrderCodec);
  await expect(orders.encode(ours)).rejects.toMatchObject({
    code: "NOT_FOUND",
    message: expect.stringContaining("not registered"),
  });
  const { id } = await register("strict", V2);
  expect((await orders.encode(ours)).readUInt32BE(1)).toBe(id);

  await post("/config/strict", { compatibility: "BACKWARD" }, "PUT");
  const other = registry.subject("strict", await codecFor(record("Order", { n: "int" })), {
    register: true,
  });
  await expect(other.encode({ n: 1 })).rejects.toMatchObject({
    code: "FAILED_PRECONDITION",
    status: 409,
  });

  const unknown = Buffer.of(0, 0, 9, 9, 9, 0);
  await expect(orders.decode(unknown)).rejects.toMatchObject({ name: "DecodeError" });
  const astray = new SchemaRegistry({ url: `${url}/wrong` }).subject("strict", OrderCodec);
  await expect(astray.decode(unknown)).rejects.toMatchObject({ name: "RegistryError" });
});

test("the manual's producer and consumer run", async () => {
  const [idl, ...programs] = samplesOf("docs/avro-data.md", ["avdl", "js"]);
  const { output } = await generateFrom({ "sales.avdl": idl.code });
  const { cwd, path, write } = project({
    "generated/sales.js": transformSync(output["sales.ts"], { loader: "ts" }).code,
  });
  symlinkSync(join(root, "test/kafka/node_modules"), path("node_modules"));
  for (const { file, code } of programs) {
    write(file, code.replace("http://localhost:8081", url).replace("localhost:9092", broker));
  }
  await send("sales", Buffer.from("no Avro"));
  await promisify(execFile)(process.execPath, ["producer.js"], { cwd });
  const consumer = spawn(process.execPath, ["consumer.js"], { cwd });
  onTestFinished(() => void consumer.kill("SIGKILL"));
  let printed = "";
  for (const stream of [consumer.stdout, consumer.stderr])
    stream.on("data", (text) => (printed += text));
  await expect.poll(() => printed).toContain("{ id: 'a', cents: 1250n, note: null }");
  await expect.poll(() => printed).toContain("skipped offset 0: not in Confluent's wire format");
});
