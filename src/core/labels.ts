/** Labels only ever join by union. The result is sorted, and is `held` itself when nothing is new. */
export function joinLabels(held: string[], added: readonly string[] | undefined): string[] {
  if (!added || added.every((label) => held.includes(label))) return held;
  return [...new Set([...held, ...added])].sort();
}
