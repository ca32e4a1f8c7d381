import { type Host, messageOf } from "../../plugin/index.ts";
import { askWitness } from "../../plugin/witnesses.ts";

const WAIT_AT_EXIT_MS = 1_500;

export interface Background {
  ask(): void;
  /** Waits briefly for the witnesses, and tells the user of those that are behind. */
  finish(): Promise<void>;
}

/** Each witness has one call open at most, and none waits for another. */
export function inBackground(host: Host, urls: string[]): Background {
  const signer = host.use("signer");
  const stop = new AbortController();
  const witnesses = urls.map((url) => ({ url, work: Promise.resolve(), queued: false, problem: "" }));
  return {
    ask() {
      for (const witness of witnesses.filter(({ queued }) => !queued)) {
        witness.queued = true;
        witness.work = witness.work.then(async () => {
          witness.queued = false;
          try {
            await askWitness(host.paths, signer, witness.url, stop.signal);
            witness.problem = "";
          } catch (error) {
            witness.problem = stop.signal.aborted ? "It did not answer in time." : messageOf(error);
          }
        });
      }
    },
    async finish() {
      const timer = setTimeout(() => stop.abort(), WAIT_AT_EXIT_MS);
      await Promise.all(witnesses.map(({ work }) => work));
      clearTimeout(timer);
      for (const { url, problem } of witnesses) {
        if (problem) host.session().notice(`Not yet witnessed by ${url}. ${problem}\nTo ask again: sworn witness`);
      }
    },
  };
}
