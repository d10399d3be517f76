/** The endpoint as the service's thread has it: in place of handlers, it passes calls on. */
import type { Write } from "../../codec/codec.js";
import type { Method } from "../../codec/method.js";
import type { Protocol } from "../../codec/protocol.js";
import type { Reader } from "../../codec/reader.js";
import { ItemQueue } from "../../runtime/streams/item-queue.js";
import type { Source } from "../../runtime/streams/pump.js";
import type { AddOnHost, EndpointExtension } from "../../service/add-ons.js";
import type { Handle } from "../../service/endpoints/context.js";
import { Coder } from "./coder.js";
import { itemFeeder } from "./items.js";
import { Job } from "./job.js";
import type { Pool } from "./pool.js";

interface RelaySetup {
  readonly protocol: Protocol;
  readonly pool: Pool;
  readonly host: AddOnHost;
  /** The methods that have a handler in the threads. */
  readonly keys: readonly string[];
  /** Interceptors and schemas are owed values. Without them, requests and results stay bytes. */
  readonly showsValues: boolean;
}

const readRaw = ({ input, position, end }: Reader): unknown[] => [
  new Uint8Array(input.subarray(position, end)),
];
const writeRaw: Write = (writer, bytes) => writer.putRaw(bytes as Uint8Array);

export function relay({ protocol, pool, host, keys, showsValues }: RelaySetup): EndpointExtension {
  const { report } = host.settings;
  const coder = new Coder(host.settings);
  // A plain Avro peer's streamed parameter is in the request, and only decoding finds its items.
  const decodesRequest = ({ upload }: Method): boolean => showsValues || upload !== undefined;

  const handle: Handle = (call, args, context) => {
    const method = protocol.methods[call.route.method.index]!;
    const position = method.upload?.position;
    const resultOf = (bytes: Uint8Array | undefined): unknown =>
      showsValues ? coder.decode(method.readResponse, bytes!) : bytes;
    const start = (): Job => {
      const upload = position === undefined ? undefined : (args[position] as Source);
      const values = position === undefined ? args : args.with(position, []);
      const bytes = decodesRequest(method)
        ? coder.encodeRequest(method, values)
        : (args[0] as Uint8Array);
      return new Job(pool.threadFor(call), { method, call, context, bytes, upload, coder, report });
    };
    return method.kind === "stream" ? itemsOf(start, resultOf) : start().result.then(resultOf);
  };

  const methods = protocol.methods.map((method) => ({
    ...method,
    readRequest: decodesRequest(method) ? method.readRequest : readRaw,
    writeResponse: showsValues ? method.writeResponse : writeRaw,
  }));
  const has = ({ key }: Method): boolean => keys.includes(key);
  // A spread would leave out its definition, which JSON needs.
  const relayed = Object.create(protocol, { methods: { value: methods } }) as Protocol;
  return { protocol: relayed, handlers: { has, handle } };
}

/** The job starts with the first item that is asked for, so one that is never read leaves nothing. */
function itemsOf(start: () => Job, decode: (bytes: Uint8Array) => unknown): ItemQueue {
  let job: Job | undefined;
  const run = async (): Promise<void> => {
    job = start();
    job.onItem = itemFeeder(job.route, queue, decode);
    await job.result;
    queue.end();
  };
  const queue = new ItemQueue({
    onStart: () => void run().catch((error: unknown) => queue.fail(error)),
    onStop: () => job?.cancel(),
  });
  return queue;
}
