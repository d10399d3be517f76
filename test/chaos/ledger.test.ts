import { expect, test } from "vitest";
import { audit } from "./ledger.js";

/** Each call is its kind, its verdict and the servers' entries. Gives the rules that are broken. */
function broken(lines, { outcomes = [], kills = 0 } = {}) {
  const rows = lines.map((line) => line.split(" "));
  const findings = audit({
    calls: rows.map(([kind, verdict]) => ({ kind, verdict })),
    entries: rows.flatMap((row, id) => row.slice(2).map((event) => [id, event])),
    tells: [{ ids: [...rows.keys()].filter((id) => rows[id][1] === "told"), outcomes }],
    kills,
    idempotent: "read",
  });
  return Object.fromEntries(Object.entries(findings).filter(([, ids]) => ids.length > 0));
}

const SOUND = [
  "write acknowledged ran",
  "echo executed ran",
  "write unknown ran",
  "write unknown",
  "echo not-executed",
  "read acknowledged ran ran",
  "note told ran",
  "download left ran",
  "upload acknowledged ran whole",
  "upload unknown ran",
];

test.each([
  ["write unknown ran ran", "ran twice"],
  ["echo acknowledged ran ran", "ran twice"],
  ["note told ran ran", "ran twice"],
  ["read not-executed ran", "ran, but was not-executed"],
  ["write acknowledged", "never ran, but was said to"],
  ["write executed", "never ran, but was said to"],
  ["note told", "lost in silence"],
  ["write pending", "never settled"],
  ["download wrong ran", "got a wrong answer or stream"],
  ["chat unknown ran torn", "uploaded in part, but looked whole"],
  ["upload acknowledged ran", "uploaded in part, but looked whole"],
])("the chaos run's audit finds %j, and no other fault", (fault, rule) => {
  expect(broken([...SOUND, fault])).toEqual({ [rule]: [SOUND.length] });
});

test("the audit holds reports of lost tells against the tells that ran", () => {
  const tells = ["note told ran", "note told ran", "note told"];
  expect(broken(tells, { outcomes: ["unknown", "not-executed"] })).toEqual({});
  expect(broken(tells, { kills: 1 })).toEqual({});
  expect(broken(tells, { outcomes: ["not-executed", "not-executed"] })).toEqual({
    "ran, but was not-executed": [1],
  });
});
