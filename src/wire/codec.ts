// The wire layer's contract with the runtime and the verifier.
import type { BlobRef, Size } from "../core/events.ts";
import type { LaneState } from "../core/lane.ts";
import type { Primitives } from "../proof/primitives.ts";

/** What a request has that the lane's state does not. Both are in its `request` event. */
export interface RequestOptions {
  maxOutput?: number;
  aside?: string;
}

export interface Rendered extends Size {
  /** The exact HTTP body. */
  body: readonly Uint8Array[];
  /** Base64 of SHA-256 over the salt's text and then the body. */
  digest(salt: string): string;
}

export interface RenderServices {
  primitives: Primitives;
  readBlob(ref: BlobRef): Promise<Uint8Array>;
  /** The plugins' own protocols, by `api`. */
  codecs?: Record<string, Codec>;
}

export type Codec = unknown;
