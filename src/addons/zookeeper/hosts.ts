/** ZooKeeper's connect string, and the addresses behind it. */
import dns from "node:dns";
import { isIP, isIPv6 } from "node:net";
import { performance } from "../../runtime/base/platform.js";
import { waitUntil } from "../../runtime/base/waiting.js";

const HOST = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i;
export const PATH = /^(\/(?!\.\.?(\/|$))[\w.-]+)+$/;
/** A look-up that takes longer serves a later round of dials. */
const LOOKUP_WAIT_MS = 100;

interface Host {
  readonly name: string;
  readonly port: number;
  ips: readonly string[];
  lookup?: Promise<void> | undefined;
}

/** Given a name, the native client would look it up on the event loop at every read and write. */
export class Hosts {
  /** For messages. */
  readonly text: string;
  /** Empty if there is none. */
  readonly chroot: string;
  /** Why the latest look-up that failed did so. */
  lookupError: unknown = undefined;
  readonly #hosts: Host[];

  constructor(connectString: string) {
    const [, list = "", path = ""] = /^([^/]*)(.*)$/s.exec(String(connectString).trim())!;
    const texts = list.split(",").map((host) => host.trim());
    const hosts = texts.map(readHost);
    this.chroot = path === "/" ? "" : path;
    if (hosts.includes(undefined) || (this.chroot !== "" && !PATH.test(this.chroot))) {
      const problem = `${JSON.stringify(connectString)} does not name ZooKeeper's servers`;
      throw new TypeError(`${problem}: write host:port[,host:port…][/chroot]`);
    }
    this.text = texts.join(",");
    this.#hosts = hosts as Host[];
  }

  /** Each server as the native client takes it: `ip:port`, with no brackets even for IPv6. */
  async resolve(): Promise<string[]> {
    const named = this.#hosts.filter(({ name }) => isIP(name) === 0);
    const lookups = named.map((host) => (host.lookup ??= this.#lookUp(host)));
    await waitUntil(performance.now() + LOOKUP_WAIT_MS, Promise.all(lookups));
    return [...new Set(this.#hosts.flatMap(({ ips, port }) => ips.map((ip) => `${ip}:${port}`)))];
  }

  /** If it fails, the last records stand. */
  #lookUp(host: Host): Promise<void> {
    return dns.promises
      .lookup(host.name, { all: true })
      .then((records) => void (host.ips = records.map(({ address }) => address)))
      .catch((error: unknown) => void (this.lookupError = error))
      .finally(() => (host.lookup = undefined));
  }
}

function readHost(text: string): Host | undefined {
  const [, ipv6, name = ipv6, digits] = HOST.exec(text) ?? [];
  const port = Number(digits);
  if (name === undefined || port < 1 || port > 65535) return undefined;
  if (ipv6 !== undefined && !isIPv6(ipv6)) return undefined;
  return { name, port, ips: isIP(name) === 0 ? [] : [name] };
}
