// Writes a new session whose history was made elsewhere: a fork or an import.
import { randomBytes } from "node:crypto";
import { type Blobs, type Bodies, FORMAT, type Host, MAIN, VERSION } from "../plugin/index.ts";
import { Recorder } from "../runtime/recorder.ts";
import { nothingStored, sealOf } from "../runtime/stored.ts";
import type { Agent } from "./agent.ts";
import { baseCommit } from "./base-commit.ts";

/** `prepare` stores the blobs. What it returns appends the events without waiting, so they are one commit: all or none. */
export async function seedSession(
  { cwd }: Agent,
  seams: Pick<Host, "use">,
  origin: Partial<Bodies["session"]>,
  prepare: (blobs: Blobs) => Promise<(recorder: Recorder) => void>,
): Promise<string> {
  const id = randomBytes(8).toString("hex");
  const signer = seams.use("signer");
  const log = await seams.use("store").create(id, cwd);
  let seal: string | undefined;
  try {
    const fill = await prepare(log.blobs);
    const recorder = new Recorder(id, log, signer, nothingStored(), () => {});
    const start = { format: FORMAT, id, harness: VERSION, key: signer.key, cwd, baseCommit: baseCommit(cwd) };
    const body = { ...start, profile: "default", plugins: [], kinds: {}, policy: {}, ...origin };
    recorder.append(MAIN, { kind: "session", body });
    fill(recorder);
    await recorder.commit();
    seal = await sealOf(id, recorder.stored, signer);
    return id;
  } finally {
    await log.close(seal);
  }
}

/** Calls that were open may have run where the history came from, so they are never started here. */
export function comeToRest(recorder: Recorder, message: string): void {
  const { inbox = [], turn, calls = [] } = recorder.state.lanes.get(MAIN) ?? {};
  if (inbox.length) recorder.append(MAIN, { kind: "withdraw", body: { messages: inbox.map(({ seq }) => seq) } });
  if (turn || calls.length) recorder.append(MAIN, { kind: "end", body: { reason: "cancelled", message } });
}
