/** A property's name or an item's index: one step on the way to a value. */
export type Key = string | number;

const MAX_TEXT = 40;
const MAX_STEPS = 24;
const MAX_CHOICES = 8;

/** `order.items[3].price`. An empty key is no step, and the middle of a long path is left out. */
export function describePath(keys: readonly Key[]): string {
  const all = keys.filter((key) => key !== "");
  const hidden = all.splice(MAX_STEPS / 2, all.length - MAX_STEPS);
  const steps = all.map(describeStep);
  if (hidden.length > 0) steps.splice(MAX_STEPS / 2, 0, "…");
  return steps.join("").replace(/^\./, "");
}

function describeStep(key: Key): string {
  if (typeof key === "number") return `[${key}]`;
  const isIdentifier = key.length <= MAX_TEXT && /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(key);
  return isIdentifier ? `.${key}` : `[${describeValue(key)}]`;
}

/** A short account of a value, for an error message. */
export function describeValue(value: unknown): string {
  switch (typeof value) {
    case "string":
      return JSON.stringify(value.length > MAX_TEXT ? `${value.slice(0, MAX_TEXT)}…` : value);
    case "bigint":
      return `${value}n`;
    case "function":
      return "a function";
    case "object":
      return value === null ? "null" : describeObject(value);
    default:
      return String(value);
  }
}

/** `"OLD" or "NEW"`. */
export function describeChoices(values: readonly unknown[]): string {
  return listChoices(values.slice(0, MAX_CHOICES + 1).map(describeValue), values.length);
}

/** `a, b or c`. Of a long list, only the start. */
export function listChoices(choices: readonly string[], count = choices.length): string {
  if (count < 2) return choices[0] ?? "nothing";
  const first = choices.slice(0, Math.min(count - 1, MAX_CHOICES));
  const others = count - first.length;
  return `${first.join(", ")} or ${others === 1 ? choices.at(-1) : `one of ${others} more`}`;
}

function describeObject(value: object): string {
  if (Array.isArray(value)) return `an array of ${value.length}`;
  if (value instanceof Uint8Array) return `${value.length} bytes`;
  if (value instanceof Date && Number.isNaN(value.getTime())) return "an invalid Date";
  const tag = classTag(value);
  return tag === "Object" ? "an object" : `${/^[AEIO]/.test(tag) ? "an" : "a"} ${tag}`;
}

/** "Object", "Map", "Date" and so on. Unlike `instanceof`, it holds for values of another realm. */
export function classTag(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}
