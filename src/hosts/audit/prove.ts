import { SwornError } from "../../core/errors.ts";
import type { Host } from "../../plugin/parts.ts";
import { primitives } from "../../plugin/primitives.ts";
import { holdsSecret } from "../../plugin/secrets.ts";
import { proveEvent } from "../../verify/event-proof.ts";
import { labelled } from "./choose.ts";
import { unexportable } from "./labels.ts";
import { readSound } from "./stored.ts";

export interface ProveOptions {
  body: boolean;
  keepSecrets?: boolean;
}

/** It refuses a body that an export would withhold. */
export async function prove(seams: Pick<Host, "use" | "find">, id: string, seq: number, options: ProveOptions) {
  const session = await readSound(seams.use("store"), id);
  if (!options.body) return proveEvent(primitives, session, seq, false);
  if (!options.keepSecrets && (await holdsSecret(session.events[seq]?.body, seams.find("credentials")?.secrets()))) {
    throw new SwornError("denied", `Event ${seq} holds a secret. Pass --no-body, or --keep-secrets.`);
  }
  const barred = await unexportable(session, seams.find("flows"), session);
  const label = barred.find((held) => labelled(session.events, [held]).includes(seq));
  if (!label) return proveEvent(primitives, session, seq, true);
  const cause = `Event ${seq} is labelled ${label}, which may not be exported.`;
  throw new SwornError("denied", `${cause} Pass --no-body, or have an approver run sworn release.`);
}
