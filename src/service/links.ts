import { Link } from "../runtime/client/link.js";
import type { Destination, LinkHost, LinkSettings } from "../runtime/client/link.js";

/** A service's links. Stubs that are made alike share one, so `connect` may be called freely. */
export class Links implements LinkHost {
  readonly settings: LinkSettings;
  readonly activeLinks = new Set<Link>();
  isClosed = false;
  readonly #shared = new Map<string, WeakRef<Link>>();
  readonly #collected = new FinalizationRegistry<string>((key) => {
    if (this.#shared.get(key)?.deref() === undefined) this.#shared.delete(key);
  });

  constructor(settings: LinkSettings) {
    this.settings = settings;
  }

  get(key: string, makeDestination: () => Destination): Link {
    let link = this.#shared.get(key)?.deref();
    if (link === undefined) {
      link = new Link(this, makeDestination());
      this.#shared.set(key, new WeakRef(link));
      this.#collected.register(link, key);
    }
    return link;
  }

  /** Calls may finish until `end`, and are then cancelled. */
  async close(end: number): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.activeLinks].map((link) => link.close(end)));
  }
}
