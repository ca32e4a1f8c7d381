import type { ComponentChildren } from "preact";
import type { ClaimName } from "../../verify/claim.ts";
import { asText } from "../../verify/describe.ts";
import type { Report } from "../../verify/verify.ts";
import { Seal } from "./chrome.tsx";

const QUESTIONS: Record<ClaimName, string> = {
  integrity: "Is the record as it was signed?",
  witnessed: "Is there only one history?",
  exchanges: "Is this what the model saw and said?",
  complete: "Are all the model calls here?",
  budget: "Did the cost stay under the ceiling?",
  edits: "Does the diff follow from the calls?",
  flows: "Did data go only where it may?",
  freshness: "How old were the inputs?",
};
const NAMES = Object.keys(QUESTIONS) as ClaimName[];

export function Outcome(props: { tone: "good" | "bad" | "open"; title: string; children?: ComponentChildren }) {
  return (
    <div class={`outcome is-${props.tone}`} role="status">
      {props.tone === "bad" ? <span class="broken">!</span> : <Seal />}
      <div>
        <h2>{props.title}</h2>
        {props.children}
      </div>
    </div>
  );
}

/** `basis` says whose keys were trusted. */
export function Verdicts({ report, basis }: { report: Report; basis: string }) {
  const { claims, ok, root, size } = report;
  const having = (status: string) => NAMES.filter((name) => claims[name].status === status);
  const verified = having("verified").length;
  const title = ok
    ? `No claim failed. ${verified} of ${NAMES.length} verified.`
    : `Not verified: ${having("failed").join(", ")} failed.`;
  return (
    <>
      <Outcome tone={ok ? (verified ? "good" : "open") : "bad"} title={title}>
        <p>{basis}</p>
        {root && (
          <p class="mono faint">
            {size} events · root {asText(root)}
          </p>
        )}
      </Outcome>
      <ul class="claims">
        {NAMES.map((name) => {
          const { status, cause, event, notes = [] } = claims[name];
          return (
            <li key={name} data-claim={name}>
              <div>
                <b>{name}</b>
                <small>{QUESTIONS[name]}</small>
              </div>
              <span class={`badge ${status}`}>{status}</span>
              <div>
                {status === "failed" && event !== undefined && `At event ${event}: `}
                {asText(cause)}
                {notes.map((note) => (
                  <small key={note}>{asText(note)}</small>
                ))}
              </div>
            </li>
          );
        })}
      </ul>
      <p class="faint">
        What is self-attested rests on the word of the machine that ran the session, however well it is signed.
      </p>
    </>
  );
}
