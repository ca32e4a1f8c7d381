/** Calls `stop` at the first signal, so that work ends in good order. A second signal exits at once. */
export function onInterrupt(stop: () => unknown): void {
  let stopping = false;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => {
      if (stopping) process.exit(130);
      stopping = true;
      stop();
    });
  }
}
