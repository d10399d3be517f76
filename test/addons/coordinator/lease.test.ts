import { expect, onTestFinished, test, vi } from "vitest";
import { Lease, now } from "../../../src/addons/zookeeper/lease.js";

const MINUTE = 60_000;

/** A session timeout of 12 minutes, so a beat every 2 and a lease of 8. */
test.each([
  ["steady beats", [0, 2, 4, 6], 14],
  ["one beat after a gap, which a follower may not have reported", [0, 2, 4, 11], 14],
  ["two beats after a gap", [0, 2, 4, 11, 13], 16],
  ["three beats after a gap", [0, 2, 4, 11, 13, 15], 23],
  ["a beat that comes too late", [0, 9], 8],
])("the end of a lease after %s", async (_, beats, end) => {
  const clock = vi.spyOn(Date, "now").mockReturnValue(0);
  const lease = new Lease(12 * MINUTE, now(), () => {});
  onTestFinished(() => (lease.end(), clock.mockRestore()));
  for (const minute of beats) {
    clock.mockReturnValue(minute * MINUTE);
    await lease.renew(async () => {});
  }
  const isHeldAt = (ms) => (clock.mockReturnValue(ms), lease.isHeld);
  expect([isHeldAt(end * MINUTE - 1), isHeldAt(end * MINUTE)]).toEqual([true, false]);
});
