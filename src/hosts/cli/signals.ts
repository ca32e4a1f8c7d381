/** timeout(1) and npm can deliver one stop twice: to the process, and to its group. */
const SAME_STOP_MS = 250;

/** Calls `stop` at the first signal, so that work ends in good order. A second signal exits at once. */
export function onInterrupt(stop: () => unknown): void {
  let first: number | undefined;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => {
      if (first === undefined) {
        first = Date.now();
        stop();
      } else if (Date.now() - first > SAME_STOP_MS) process.exit(130);
    });
  }
}
