// A C2SP witness (c2sp.org/tlog-witness) for the heads logs of the notary's clients.
import { primitives } from "../../plugin/primitives.ts";
import type { SigningKey } from "../../plugin/signing-key.ts";
import { isSignedBy, type Key, parseCheckpoint, parseKey } from "../../proof/note.ts";
import { sameBytes } from "../../proof/primitives.ts";
import { checkConsistency } from "../../proof/proofs.ts";
import { cosign, parseSubmission } from "../../proof/witnessing.ts";
import { cosigningKey } from "./folder.ts";
import { Journal } from "./journal.ts";

interface Seen {
  origin: string;
  size: number;
  root: string;
}

export type Answer = [status: number, text: string, type?: string];

export class Witness {
  private readonly logs = new Map<string, Key>();
  private readonly latest = new Map<string, Seen>();
  private readonly journal: Journal<Seen>;
  private readonly key: Key;

  constructor(
    path: string,
    private readonly signer: SigningKey,
  ) {
    this.key = parseKey(primitives, cosigningKey(signer)) as Key;
    this.journal = new Journal(path);
    for (const { entry } of this.journal.read()) this.latest.set(entry.origin, entry);
  }

  /** A heads log's origin is the name of its key. The first key of a name keeps it. */
  admit(text: string): void {
    const key = parseKey(primitives, text);
    if (key && !this.logs.has(key.name)) this.logs.set(key.name, key);
  }

  async addCheckpoint(body: string): Promise<Answer> {
    const submission = parseSubmission(primitives, body);
    const checkpoint = submission && parseCheckpoint(primitives, submission.note.text);
    if (!submission || !checkpoint) return [400, "The request is malformed.\n"];
    const { old, proof, note } = submission;
    const { origin, size, root } = checkpoint;
    const key = this.logs.get(origin);
    if (!key) return [404, "That log is unknown.\n"];
    if (!(await isSignedBy(primitives, note, key))) return [403, "The log's key did not sign that.\n"];
    if (old > size) return [400, "The old size is above the new one.\n"];

    // From here to the append nothing waits, so two requests cannot both extend the same checkpoint.
    const seen = this.latest.get(origin);
    const held = { size: seen?.size ?? 0, root: seen ? primitives.fromBase64(seen.root) : primitives.sha256("") };
    if (old !== held.size || (size === old && !sameBytes(root, held.root))) {
      return [409, `${held.size}\n`, "text/x.tlog.size"];
    }
    if (old === 0 ? proof.length > 0 : !checkConsistency(primitives, held, checkpoint, proof)) {
      return [422, "The consistency proof does not hold.\n"];
    }
    const entry = { origin, size, root: primitives.toBase64(root) };
    const { durable } = this.journal.append(entry);
    this.latest.set(origin, entry);
    const line = cosign(primitives, note.text, Math.floor(Date.now() / 1000), this.key, this.signer.sign);
    await durable;
    return [200, line];
  }
}
