import type { State } from "../core/index.ts";
import type {} from "../proof/notarial.ts";
import type { Host } from "./parts.ts";

export const lastNotary = ({ byKind }: State): string | undefined => byKind["notary.grant"]?.at(-1)?.body.url;

/** The notary of an open session. One that had a notary keeps it, unless the settings name another server. */
export function notaryOf({ settings, session }: Pick<Host, "settings" | "session">): string | undefined {
  return settings.notary ?? (settings.baseUrl === undefined ? lastNotary(session().state) : undefined);
}
