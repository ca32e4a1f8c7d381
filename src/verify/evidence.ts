import type { BlobReader } from "../core/seams.ts";
import type { Repository } from "./repository.ts";

/** What is checked. All of it but `repository` comes from the audited party, and none of that is trusted. */
export interface Evidence {
  record: Uint8Array;
  blobs: BlobReader;
  /** Files that travel with the record, such as a heads log. `sessions/ID` is the record of a linked session. */
  attachments: ReadonlyMap<string, Uint8Array>;
  /** This is the stored record itself and not an export, so only an `erase` event excuses a missing body or blob. */
  original?: boolean;
  repository?: Repository;
}

export const linkedSession = (id: string): string => `sessions/${id}`;
