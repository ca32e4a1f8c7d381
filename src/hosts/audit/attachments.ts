import type { Entry } from "../../core/events.ts";
import type { Paths } from "../../plugin/paths.ts";

export interface Gathering {
  session: string;
  /** Unchecked. */
  events: readonly Entry[];
  paths: Paths;
  env: Record<string, string | undefined>;
}

/**
 * What this machine keeps outside a session's record and its claims need, such as the heads log and its cosignatures.
 * It is verified with a stored session, and goes into its bundle. A name is letters, digits and `_ . / -`.
 */
export async function gatherAttachments(_gathering: Gathering): Promise<Map<string, Uint8Array>> {
  return new Map();
}
