import { SwornError } from "../core/errors.ts";
import type { Primitives } from "../proof/primitives.ts";
import { blobsFrom, readBundle } from "./bundle.ts";
import { Refutation } from "./claim.ts";
import { checkEventProof, PROOF_MAGIC } from "./event-proof.ts";
import type { Evidence } from "./evidence.ts";
import type { Trust } from "./trust.ts";
import { integrityOnly, type Report, verify } from "./verify.ts";

/** Enough for the first line of a bundle, and for all but an odd one of a record. */
const SNIFFED = 65_536;

/** Verifies a bundle, a bare record or a proof of one event. `beside` adds what the file itself does not hold. */
export async function verifyFile(
  bytes: Uint8Array,
  trust: Trust,
  primitives: Primitives,
  beside: Partial<Omit<Evidence, "record">> = {},
): Promise<Report> {
  const [firstLine = ""] = new TextDecoder().decode(bytes.subarray(0, SNIFFED)).split("\n", 1);
  try {
    if (firstLine.startsWith(PROOF_MAGIC)) {
      if (beside.repository?.commit) throw new Refutation("It is a proof of one event, and a commit needs a bundle.");
      // A proof is short text that gets pasted and mailed, and what is signed is its clean form.
      const text = new TextDecoder()
        .decode(bytes)
        .replaceAll("\r\n", "\n")
        .replace(/\n{0,9}$/, "\n");
      const { verdict, ...head } = await checkEventProof(primitives, text, trust);
      return { ...integrityOnly(verdict, "A proof of one event does not show this."), ...head };
    }
    if (firstLine.endsWith("\r") || bytes[0] === 0xef) {
      throw new Refutation(
        "The file's line endings were changed, or a byte order mark was added. Get a copy of its exact bytes; in git, mark it -text.",
      );
    }
    const evidence = firstLine.startsWith("sworn/bundle/")
      ? { repository: beside.repository, ...readBundle(primitives, bytes) }
      : { blobs: blobsFrom(), attachments: new Map(), ...beside, record: bytes };
    return await verify(evidence, trust, primitives);
  } catch (error) {
    if (error instanceof Refutation)
      return integrityOnly({ status: "failed", cause: error.message, event: error.event });
    if (error instanceof SwornError) return integrityOnly({ status: "failed", cause: error.message });
    throw error;
  }
}
