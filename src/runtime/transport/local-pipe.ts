import { Duplex } from "node:stream";
import { nextTurn } from "../platform.js";

/** One end of a pipe within the process. Each write waits for the event loop, as on a socket. */
class LocalEnd extends Duplex {
  other!: LocalEnd;

  override _read(): void {}

  override _writev(writes: { chunk: Uint8Array }[], done: () => void): void {
    nextTurn(() => {
      for (const { chunk } of writes) if (!this.other.destroyed) this.other.push(chunk);
      done();
    });
  }

  override _final(done: () => void): void {
    this.other.push(null);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    nextTurn(() => this.other.destroy());
    done(error);
  }
}

export function localPipe(): [Duplex, Duplex] {
  const [a, b] = [new LocalEnd(), new LocalEnd()];
  a.other = b;
  b.other = a;
  return [a, b];
}
