/** The arguments of the commands that talk to a server. */
import { readFileSync } from "node:fs";
import type { Argv } from "yargs";
import { single, UsageError } from "../usage.js";

export interface RemoteArguments {
  address: string;
  /** In milliseconds. */
  timeout?: number | undefined;
  metadata?: Record<string, string> | undefined;
  credential?: Record<string, string> | undefined;
  header?: Record<string, string> | undefined;
  fencingToken?: bigint | undefined;
  ca?: Buffer | undefined;
  cert?: Buffer | undefined;
  key?: Buffer | undefined;
  servername?: string | undefined;
}

const UNIT_MS: Record<string, number> = { "": 1, ms: 1, s: 1000, m: 60_000 };

export function remoteOptions(yargs: Argv): Argv<RemoteArguments> {
  return yargs
    .positional("address", {
      type: "string",
      demandOption: true,
      describe: "avro(s)://host:port[/endpoint], http(s)://…, ws(s)://… or unix:/path",
    })
    .options({
      timeout: {
        type: "string",
        coerce: parseTimeout,
        describe: "In milliseconds, or such as 5s or 2m",
        defaultDescription: "30s, or none for a stream",
      },
      credential: pairsOption("credential", "KEY=VALUE for the server's authenticate hook"),
      header: pairsOption("header", "NAME=VALUE for each HTTP request"),
      ca: fileOption("ca", "PEM file of the authorities to trust"),
      cert: fileOption("cert", "PEM file of the client's certificate"),
      key: fileOption("key", "PEM file of the client's key"),
      servername: {
        type: "string",
        coerce: single("servername"),
        describe: "The name that the server's certificate must have",
      },
    })
    .implies({ cert: "key", key: "cert" });
}

export interface Option<T> {
  type: "string";
  describe: string;
  coerce: (value: string | string[]) => T;
}

export function pairsOption(name: string, describe: string): Option<Record<string, string>> {
  const split = (pair: string): [string, string] => {
    const at = pair.indexOf("=");
    if (at < 1) throw new UsageError(`--${name} takes KEY=VALUE`);
    return [pair.slice(0, at), pair.slice(at + 1)];
  };
  const coerce = (pairs: string | string[]): Record<string, string> =>
    Object.fromEntries([pairs].flat().map(split));
  return { type: "string", describe: `${describe}; may be repeated`, coerce };
}

function fileOption(name: string, describe: string): Option<Buffer> {
  return { type: "string", describe, coerce: (path) => readFileSync(single<string>(name)(path)) };
}

function parseTimeout(given: string | string[]): number {
  const [, amount, unit = ""] =
    /^(\d+(?:\.\d+)?)(ms|s|m)?$/.exec(single<string>("timeout")(given)) ?? [];
  const ms = Number(amount) * UNIT_MS[unit]!;
  if (!(ms > 0)) throw new UsageError("--timeout takes a time above 0, such as 500 or 5s");
  return ms;
}
