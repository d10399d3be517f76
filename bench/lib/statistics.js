/** Student's t for 95%, on both sides, by degrees of freedom from 1. */
const T = [12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23, 2.2, 2.18, 2.16, 2.14, 2.13];

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The geometric mean of two or more independent ratios, and its 95% confidence interval. */
export function meanRatio(ratios) {
  const logs = ratios.map(Math.log);
  const mean = sum(logs) / logs.length;
  const freedom = logs.length - 1;
  const variance = sum(logs.map((log) => (log - mean) ** 2)) / freedom;
  const margin = (T[freedom - 1] ?? T.at(-1)) * Math.sqrt(variance / logs.length);
  return { mean: Math.exp(mean), low: Math.exp(mean - margin), high: Math.exp(mean + margin) };
}
