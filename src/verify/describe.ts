import { counted } from "../core/text.ts";
import { CLAIMS, type ClaimName } from "./claim.ts";
import { type Report, unmet } from "./verify.ts";

/** A verdict may quote a hostile record, which must not move the cursor, reorder text or start a line of its own. */
export const asText = (text: string): string =>
  text.replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** The report in plain words. `basis` says whose keys were trusted. */
export function describe(report: Report, required: readonly ClaimName[] = [], basis?: string): string {
  const { session, size, root, claims } = report;
  const lines = [session && `Session ${session}: ${counted(size, "event")}, root ${root}`, basis, ""].filter(
    (line) => line !== undefined,
  );
  for (const name of CLAIMS) {
    const { status, cause, event, notes = [] } = claims[name];
    const place = status === "failed" && event !== undefined ? `At event ${event}: ` : "";
    lines.push(`${name.padEnd(11)}${(status === "failed" ? "FAILED" : status).padEnd(15)}${place}${cause}`);
    for (const note of notes) lines.push(`${" ".repeat(26)}${note}`);
  }
  return [...lines, "", outcome(report, required)].map(asText).join("\n");
}

function outcome(report: Report, required: readonly ClaimName[]): string {
  const { claims } = report;
  const faults = unmet(report, required).map((name) =>
    claims[name].status === "failed" ? `${name} failed` : `${name} is required, and is ${claims[name].status}`,
  );
  if (faults.length) return `Not verified: ${faults.join("; ")}.`;
  const verified = CLAIMS.filter((name) => claims[name].status === "verified");
  const attested = CLAIMS.some((name) => claims[name].status === "self-attested");
  return [
    "No claim failed.",
    verified.length ? `Verified: ${verified.join(", ")}.` : "None was verified.",
    ...(attested ? ["What is self-attested rests on the word of the machine that ran the session."] : []),
  ].join(" ");
}
