/** Ends a script that was called wrongly, with one line and no stack. */
export function usage(text) {
  console.error(text);
  process.exit(2);
}
