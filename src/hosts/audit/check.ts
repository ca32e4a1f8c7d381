// What `sworn verify` and the single-file verifier share. It uses nothing of the runtime.
import { readFileSync } from "node:fs";
import { codeOf, messageOf, SwornError } from "../../core/errors.ts";
import { primitives } from "../../plugin/primitives.ts";
import { CLAIMS, type ClaimName } from "../../verify/claim.ts";
import { asText, describe } from "../../verify/describe.ts";
import { parseTrust, type Trust } from "../../verify/trust.ts";
import { type Report, unmet } from "../../verify/verify.ts";

export function readInput(path: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error);
    throw new SwornError("usage", `Cannot read ${path}: ${cause}.`);
  }
}

export const readTrust = (path: string): Trust =>
  parseTrust(primitives, new TextDecoder().decode(readInput(path)), `The trust file ${path}`);

/** Each value of `--require` is a claim, or several with commas between. */
export function requiredClaims(values: readonly string[] = []): ClaimName[] {
  return values
    .flatMap((value) => value.split(","))
    .map((name) => {
      const claim = CLAIMS.find((known) => known === name.trim().toLowerCase());
      if (!claim) throw new SwornError("usage", `"${name}" is not a claim. The claims are ${CLAIMS.join(", ")}.`);
      return claim;
    });
}

/** The text to print, and the exit status. `trustFile` is undefined where this machine's own key stood in. */
export function present(report: Report, options: { required: ClaimName[]; trustFile?: string; json?: boolean }) {
  const { required, trustFile, json } = options;
  const faults = unmet(report, required);
  const basis = trustFile
    ? `Keys and policy are from ${trustFile}.`
    : "No trust file was given, so this machine's own key is trusted. An auditor passes --trust FILE.";
  const result = { ...report, ok: !faults.length, unmet: faults, trust: trustFile ?? "this machine's own key" };
  return {
    text: json ? asText(JSON.stringify(result)) : describe(report, required, basis),
    status: faults.length ? 1 : 0,
  };
}
