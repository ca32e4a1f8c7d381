import type { BlobReader } from "../core/seams.ts";
import type { Repository } from "./repository.ts";

/** What is checked. All of it but `repository` comes from the audited party, and none of that is trusted. */
export interface Evidence {
  record: Uint8Array;
  blobs: BlobReader;
  /** Files that travel with the record, such as a heads log. `sessions/ID` is the record of a linked session. */
  attachments: ReadonlyMap<string, Uint8Array>;
  /** The id that it is stored under, if it is no export. Then only an `erase` event excuses a missing body or blob. */
  original?: string;
  repository?: Repository;
}

export const linkedSession = (id: string): string => `sessions/${id}`;
