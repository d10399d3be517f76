/** Works out how one schema's bytes become another's, as closures: no code is generated. */
import { describeValue } from "../describe.js";
import { planRecord } from "./records.js";
import { findBranch, findSymbol, matches, needsRescaling } from "./rules.js";
import { keep, keepText, promote, rescale } from "./scalars.js";
import {
  describeSchema,
  memoize,
  type EnumSchema,
  type Schema,
  type UnionSchema,
} from "./schema.js";
import type { Step } from "./transcript.js";

/** A step, and the plans of the parts if it changes nothing itself. */
export type PlannedStep = [step: Step, parts?: Plan[] | undefined];

/**
 * For one pair of schemas. It is worked out when first needed, and leaves its parts until they are,
 * so that planning needs no recursion and a peer's schema costs little beyond what its values reach.
 */
export class Plan {
  run: Step = (transcript) => this.planned()[0](transcript);
  #planned: PlannedStep | undefined;
  readonly #writer: Schema;
  readonly #reader: Schema;

  constructor(writer: Schema, reader: Schema) {
    this.#writer = writer;
    this.#reader = reader;
  }

  planned(): PlannedStep {
    [this.run] = this.#planned ??= planStep(this.#writer, this.#reader);
    return this.#planned;
  }

  /** Whether every value of the writer's schema is, byte for byte, that value in the reader's. */
  changesNothing(): boolean {
    const plans = new Set<Plan>([this]);
    for (const plan of plans) {
      const [, parts] = plan.planned();
      if (!parts) return false;
      for (const part of parts) plans.add(part);
    }
    return true;
  }
}

const plansByWriter = memoize<Schema, Map<Schema, Plan>>(() => new Map());

export function planFor(writer: Schema, reader: Schema): Plan {
  const plans = plansByWriter(writer);
  if (!plans.has(reader)) plans.set(reader, new Plan(writer, reader));
  return plans.get(reader)!;
}

function planStep(writer: Schema, reader: Schema): PlannedStep {
  if (writer.kind === "union") return fromUnion(writer, reader);
  if (reader.kind === "union") return intoUnion(writer, reader);
  if (!matches(writer, reader)) {
    return [failure(`written as ${describeSchema(writer)}, expected ${describeSchema(reader)}`)];
  }
  switch (writer.kind) {
    case "record":
      return planRecord(writer, reader as typeof writer, planFor);
    case "enum":
      return symbols(writer, reader as typeof writer);
    case "array":
      return items(planFor(writer.items, (reader as typeof writer).items), false);
    case "map":
      return items(planFor(writer.values, (reader as typeof writer).values), true);
  }
  const change = needsRescaling(writer, reader) ? rescale(writer, reader) : promote(writer, reader);
  return change ? [change] : [keep(writer), []];
}

function failure(problem: string): Step {
  return (transcript) => transcript.fail(problem);
}

function intoUnion(writer: Schema, reader: UnionSchema): PlannedStep {
  const index = findBranch(writer, reader);
  if (index < 0) return [failure(`written as ${describeSchema(writer)}, which no branch takes`)];
  const plan = planFor(writer, reader.branches[index]!);
  return [
    (transcript) => {
      transcript.flush().putInt(index);
      plan.run(transcript);
    },
  ];
}

function fromUnion(writer: UnionSchema, reader: Schema): PlannedStep {
  const branches = reader.kind === "union" ? reader.branches : [];
  // -1 writes no index: either the reader has no union, or the plan against the whole of it fails.
  const targets = writer.branches.map((branch, index) => {
    if (writer === reader) return index;
    return reader.kind === "union" ? findBranch(branch, reader) : -1;
  });
  const plans = writer.branches.map((branch, index) =>
    planFor(branch, branches[targets[index]!] ?? reader),
  );
  const step: Step = (transcript) => {
    const start = transcript.reader.position;
    const index = transcript.reader.index(targets.length);
    const target = targets[index]!;
    if (target < 0) transcript.replace(start);
    else if (target !== index) transcript.replace(start).putInt(target);
    plans[index]!.run(transcript);
  };
  return [step, isInOrder(targets) ? plans : undefined];
}

function symbols(writer: EnumSchema, reader: EnumSchema): PlannedStep {
  const targets = writer.symbols.map((symbol, index) =>
    writer === reader ? index : findSymbol(symbol, reader),
  );
  const step: Step = (transcript) => {
    const start = transcript.reader.position;
    const index = transcript.reader.index(targets.length);
    const target = targets[index]!;
    if (target < 0) {
      const symbol = describeValue(writer.symbols[index]);
      transcript.fail(`${describeSchema(reader)} has no symbol ${symbol}, and no default`);
    }
    if (target !== index) transcript.replace(start).putInt(target);
  };
  return [step, isInOrder(targets) ? [] : undefined];
}

function isInOrder(indexes: readonly number[]): boolean {
  return indexes.every((target, index) => target === index);
}

/** Block headers are kept. A size in one may no longer be true, but no decoder of ours heeds it. */
function items(plan: Plan, isMap: boolean): PlannedStep {
  const step: Step = (transcript) => {
    const { reader, path } = transcript;
    const depth = transcript.enter(0);
    for (let left = reader.firstItem(), index = 0; left > 0; left = reader.nextItem(left)) {
      path[depth] = isMap ? ~reader.position : index++;
      if (isMap) keepText(transcript);
      plan.run(transcript);
    }
    transcript.leave();
  };
  return [step, [plan]];
}
