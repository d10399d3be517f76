/** Three significant digits. */
export const number = (value) =>
  Number(value.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 4 });

export const withSpread = ({ median, spread }) => `${number(median)} ±${Math.round(100 * spread)}%`;

/** The first column is text, and the others are figures. */
export function table(header, rows) {
  const rule = header.map((_, column) => (column === 0 ? "---" : "--:"));
  return [header, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** A row for each case and a column for each entrant. @param cases Results of `interleave`, by name. */
export function grid(title, cases, format) {
  const names = [...new Set(Object.values(cases).flatMap(Object.keys))];
  const rows = Object.entries(cases).map(([label, results]) => [
    label,
    ...names.map((name) => (results[name] ? format(results[name]) : "")),
  ]);
  return table([title, ...names], rows);
}

/**
 * Each target is `{ name, value, unit }` with `atLeast` or `atMost`, or neither if it only informs.
 * An `aim` is what we would like beyond `atLeast`.
 */
export function targetTable(targets) {
  const rows = targets.map(({ name, value, unit = "×", atLeast, atMost, aim }) => {
    const bound = atLeast ?? atMost;
    if (bound === undefined) return [name, number(value) + unit, "", "", ""];
    const isMet = atLeast === undefined ? value <= atMost : value >= atLeast;
    const target = `${atLeast === undefined ? "≤" : "≥"} ${number(bound)}${unit}`;
    const beyond = aim === undefined ? "" : number(aim) + unit;
    return [name, number(value) + unit, target, isMet ? "yes" : "**no**", beyond];
  });
  return table(["Figure", "Measured", "Target", "Met", "Aim"], rows);
}

/** The same without the targets, for the manual. */
export function figureTable(targets) {
  const rows = targets.map(({ name, value, unit = "×" }) => [name, number(value) + unit]);
  return table(["Figure", "Measured"], rows);
}
