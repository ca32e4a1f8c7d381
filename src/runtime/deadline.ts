const CANCEL_DEADLINE_MS = 3_000;

/** What `work` gives, or `late` if it is still going a few seconds after a cancel. */
export function untilDeadline<T, Late>(work: Promise<T>, signal: AbortSignal, late: Late): Promise<T | Late> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const startClock = () => {
      timer = setTimeout(resolve, CANCEL_DEADLINE_MS, late);
    };
    if (signal.aborted) startClock();
    else signal.addEventListener("abort", startClock);
    void work.then(resolve, reject).then(() => {
      signal.removeEventListener("abort", startClock);
      clearTimeout(timer);
    });
  });
}
