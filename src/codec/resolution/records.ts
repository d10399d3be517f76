import { encodeDefault } from "./defaults.js";
import type { PlannedStep, Plan } from "./plan.js";
import { pairFields } from "./rules.js";
import { memoize, type RecordSchema, type Schema, type SchemaField } from "./schema.js";
import type { Step } from "./transcript.js";

/** One thing to do for a record: carry a field over, drop one, or put in a default. */
interface Task {
  readonly name: string;
  readonly plan: { run: Step };
  /** Whether the output is cut after it, because the reader wants something else next. */
  endsRun: boolean;
}

export function planRecord(
  writer: RecordSchema,
  reader: RecordSchema,
  planFor: (writer: Schema, reader: Schema) => Plan,
): PlannedStep {
  const sources = pairFields(writer, reader);
  const missing = reader.fields.find((field, index) => !sources[index] && !encodeDefault(field));
  if (missing) {
    const problem = "not in the writer's schema, and has no default";
    return [(transcript) => transcript.fail(problem, missing.name)];
  }

  const targets = new Map(sources.map((source, index) => [source, index]));
  const schedule = new Schedule(reader.fields, sources);
  const plans = writer.fields.map((field) => {
    const target = targets.get(field) ?? -1;
    const { name, type } = reader.fields[target] ?? field;
    const plan = planFor(field.type, type);
    schedule.add(name, plan, target);
    return plan;
  });
  const { tasks, runs } = schedule;
  // A default is paid for as output, so only the writer's fields count as steps.
  if (runs.length > 1) return [reorder(tasks, plans.length, runs)];
  const isSame = tasks.every(({ plan }, index) => plan === plans[index]);
  return [perform(tasks, plans.length), isSame ? plans : undefined];
}

/** Lists tasks in the writer's order. A default goes with the reader's field before it. */
class Schedule {
  readonly tasks: Task[] = [];
  /** For each run of fields that are in order on both sides, the reader's index of its first. */
  readonly runs = [0];
  readonly #fields: readonly SchemaField[];
  readonly #sources: readonly unknown[];
  /** The reader's field that would continue the run. */
  #next = 0;

  constructor(fields: readonly SchemaField[], sources: readonly unknown[]) {
    this.#fields = fields;
    this.#sources = sources;
    this.#addDefaults();
  }

  /** @param target The index of the reader's field; -1 drops the value. */
  add(name: string, plan: Plan, target: number): void {
    if (target < 0) return this.#push(name, drop(plan));
    if (target !== this.#next) {
      if (this.tasks.length === 0) this.runs.pop();
      else this.tasks.at(-1)!.endsRun = true;
      this.runs.push(target);
    }
    this.#push(name, plan);
    this.#next = target + 1;
    this.#addDefaults();
  }

  #addDefaults(): void {
    while (this.#next < this.#fields.length && !this.#sources[this.#next]) {
      this.#push("", fill(this.#fields[this.#next++]!));
    }
  }

  #push(name: string, plan: Task["plan"]): void {
    this.tasks.push({ name, plan, endsRun: false });
  }
}

const fill = memoize((field: SchemaField): Task["plan"] => {
  const { buffer, length } = encodeDefault(field)!;
  const bytes = new DataView(buffer);
  return { run: (transcript) => transcript.insert(bytes, length) };
});

/** @param plan From the field's type to itself, which only reads past it. */
function drop(plan: Plan): Task["plan"] {
  return {
    run(transcript) {
      const start = transcript.reader.position;
      plan.run(transcript);
      transcript.replace(start);
    },
  };
}

function perform(tasks: readonly Task[], steps: number): Step {
  return (transcript) => {
    const depth = transcript.enter(steps);
    for (const { name, plan } of tasks) {
      transcript.path[depth] = name;
      plan.run(transcript);
    }
    transcript.leave();
  };
}

/** Performs the tasks in the writer's order, and links their output in the reader's. */
function reorder(tasks: readonly Task[], steps: number, runs: readonly number[]): Step {
  const order = [...runs.keys()].sort((a, b) => runs[a]! - runs[b]!);
  return (transcript) => {
    const depth = transcript.enter(steps);
    const cuts = new Array<number>(runs.length);
    let run = 0;
    let end = (cuts[0] = transcript.cut());
    for (const { name, plan, endsRun } of tasks) {
      transcript.path[depth] = name;
      plan.run(transcript);
      if (endsRun) cuts[++run] = transcript.cut();
    }
    const last = transcript.cut();
    for (const index of order) {
      transcript.link(end, cuts[index]!);
      end = index < run ? cuts[index + 1]! : last;
    }
    transcript.link(end, last);
    transcript.leave();
  };
}
