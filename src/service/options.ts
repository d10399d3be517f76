/** Every member may be left out or `undefined`. */
export type Optional<T> = { readonly [Key in keyof T]?: T[Key] | undefined };

/** A misspelt option would otherwise be ignored, and a timeout, `tls` or fencing with it. */
export function checkNames(options: object, names: string[], owner: string): void {
  if (typeof options !== "object") throw new TypeError(`${owner} takes an object of options`);
  for (const name of Object.keys(options)) {
    if (!names.includes(name)) throw new TypeError(`${owner} has no option "${name}"`);
  }
}

export function checkAmount(value: unknown, name: string): void {
  if (typeof value !== "number" || !(value >= 0)) {
    throw new TypeError(`${name} must be a number, 0 or more, not ${String(value)}`);
  }
}

/** Fills in the defaults, and throws a `TypeError` for a value of the wrong kind. */
export function settingsFrom<T extends object>(defaults: T, options: Optional<T>): T {
  const settings = { ...defaults };
  for (const name of Object.keys(defaults) as (keyof T & string)[]) {
    const value = options[name];
    if (value === undefined) continue;
    const kind = kindOf(defaults[name] ?? (() => {})); // only hooks have no default
    if (kind === "a number") checkAmount(value, name);
    else if (kindOf(value) !== kind) throw new TypeError(`${name} must be ${kind}`);
    settings[name] = value;
  }
  return settings;
}

function kindOf(value: unknown): string {
  return Array.isArray(value) ? "an array" : `a ${typeof value}`;
}
