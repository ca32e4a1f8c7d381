/** Gives a function that runs jobs one at a time, in the order of its calls. A job's failure is its caller's alone. */
export function serial(): <T>(job: () => T | Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (job) => {
    const done = last.then(job);
    last = done.catch(() => {});
    return done;
  };
}
