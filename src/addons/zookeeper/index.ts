/** `rpcgen/zookeeper`: discovery and leader election. Only `connectZooKeeper` needs the package. */
import { MAX_TIMER_MS } from "../../runtime/base/platform.js";
import { logError, reportingTo } from "../../service/log.js";
import { checkNames, settingsFrom, type Optional } from "../../service/options.js";
import { StoreCoordinator, type Coordinator } from "./coordinator.js";
import { Hosts, PATH } from "./hosts.js";
import { LocalStore } from "./local-store.js";
import { ZooKeeperStore } from "./zookeeper-store.js";

export type { Coordinator, Election, Registration } from "./coordinator.js";

interface CoordinatorSettings {
  /** Gets lost sessions, and the failures of a leader's endpoint to start or stop. */
  readonly onError: (error: Error) => void;
}

interface ZooKeeperSettings extends CoordinatorSettings {
  /** How long after its last sign of life a process is given up. ZooKeeper may adjust it. */
  readonly sessionTimeoutMs: number;
  /** The node under which everything is kept. */
  readonly root: string;
}

export type ZooKeeperOptions = Optional<ZooKeeperSettings>;

const coordinatorDefaults: CoordinatorSettings = {
  onError: (error) => logError(error, {}),
};
const zooKeeperDefaults = { ...coordinatorDefaults, sessionTimeoutMs: 10_000, root: "/rpcgen" };

/**
 * Resolves once there is a session, and keeps the process alive until it is closed.
 * @param hosts Such as `"zk1:2181,zk2:2181,zk3:2181"`, and perhaps a chroot after the last.
 */
export async function connectZooKeeper(
  hosts: string,
  options: ZooKeeperOptions = {},
): Promise<Coordinator> {
  const settings = readOptions(zooKeeperDefaults, options);
  const { root, sessionTimeoutMs } = settings;
  if (!PATH.test(root)) throw new TypeError(`root must be a path such as /rpcgen, not "${root}"`);
  if (sessionTimeoutMs < 1 || sessionTimeoutMs > MAX_TIMER_MS) {
    throw new TypeError(`sessionTimeoutMs must be from 1 to ${MAX_TIMER_MS}`);
  }
  const report = reporter(settings);
  const store = new ZooKeeperStore({ hosts: new Hosts(hosts), root, sessionTimeoutMs, report });
  await store.open();
  return new StoreCoordinator(store, report);
}

/** A coordinator for the services of this process alone. */
export function createLocalCoordinator(options: Optional<CoordinatorSettings> = {}): Coordinator {
  const settings = readOptions(coordinatorDefaults, options);
  return new StoreCoordinator(new LocalStore(), reporter(settings));
}

function readOptions<T extends object>(defaults: T, options: Optional<T>): T {
  checkNames(options, Object.keys(defaults), "this coordinator");
  return settingsFrom(defaults, options);
}

function reporter({ onError }: CoordinatorSettings): (error: unknown) => void {
  return (error) => reportingTo(onError)(error, {});
}
