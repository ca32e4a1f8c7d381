// The wire layer's contract with the runtime, the verifier and the notary.
import { SwornError } from "../core/errors.ts";
import type { BlobRef, Draft, Json, Size, ToolSpec } from "../core/events.ts";
import type { Route } from "../core/route.ts";
import type { Delta } from "../core/seams.ts";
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

/** What stays the same from one request of a span to the next. */
export interface Frame {
  route: Route;
  system: string;
  tools: ToolSpec[];
}

export interface WireImage {
  mediaType: string;
  base64: string;
}

/** Text is never blank unless it is signed. `args` is the text of a JSON object, and `id` is unique in the request. */
export type WirePart =
  | { type: "text" | "reasoning"; text: string; opaque?: Json }
  | { type: "call"; id: string; name: string; args: string; opaque?: Json };

export interface WireResult<Picture = WireImage> {
  id: string;
  name: string;
  failed: boolean;
  text: string;
  images: Picture[];
}

/**
 * A conversation starts and ends with the user's side, two replies are never adjacent, and a reply with calls is
 * followed at once by one `results` message that answers each in order.
 */
export type WireMessage<Picture = WireImage> =
  /** `text` is empty only beside an image. */
  | { role: "user"; text: string; images: Picture[] }
  /** `rebound`: the system prompt or tools have changed since, so a signature that covers them is void. */
  | { role: "assistant"; parts: WirePart[]; rebound: boolean }
  | { role: "results"; results: WireResult<Picture>[] };

export type Role = WireMessage["role"];

/** The same bytes give the same outcome, however they are split. Neither method throws. */
export interface Decoder {
  /** Returns true once the outcome is settled, after which more bytes change nothing. */
  push(chunk: Uint8Array): boolean;
  /** Call it when the stream has ended or broken. */
  end(): Draft<"reply" | "failure">;
}

/** What a request can cost, for one who did not build it. */
export interface Inspection {
  /** Undefined where the protocol names the model in the path. */
  model?: string;
  maxOutput?: number;
  images: number;
  /** The bytes of the body that are image data. */
  imageBytes: number;
  /** It asks for a longer cache, whose writes only a price with `cacheWriteHour` covers. */
  longCache?: boolean;
  /** Why its cost has no bound that follows from its size and output cap. */
  unbounded?: string;
}

/** One wire protocol. A body is `open`, each `message`, `mark`, perhaps one more `message`, and `close`, joined. */
export interface Codec {
  /** What follows the base URL. */
  path(route: Route): string;
  headers?: Record<string, string>;
  /** The header that carries a key, where that is not `authorization: Bearer`. */
  keyHeader?: string;
  /** The ids that may go back to the provider that made them. Others are replaced. */
  callIds?: RegExp;
  open(frame: Frame): string;
  /** It may leave brackets open for the next `message` or `close` to shut. */
  message(message: WireMessage, previous: Role | undefined, frame: Frame): string;
  /** Asks the provider to cache all that came before. */
  mark?(frame: Frame): string;
  close(frame: Frame, maxOutput: number | undefined): string;
  decoder(onDelta?: (delta: Delta) => void): Decoder;
  inspect(body: Uint8Array): Inspection;
}

const BUILT_IN: Record<string, () => Promise<{ codec: Codec }>> = {
  chat: () => import("./codecs/chat.ts"),
  responses: () => import("./codecs/responses.ts"),
  messages: () => import("./codecs/messages.ts"),
  gemini: () => import("./codecs/gemini.ts"),
  converse: () => import("./codecs/converse.ts"),
};

export async function codecFor(api: string, own: Record<string, Codec> = {}): Promise<Codec> {
  const codec = Object.hasOwn(BUILT_IN, api) ? (await BUILT_IN[api]?.())?.codec : Object.hasOwn(own, api) && own[api];
  if (codec) return codec;
  const known = Object.keys({ ...BUILT_IN, ...own }).join(", ");
  throw new SwornError("settings", `There is no wire protocol "${api}". Choose one of ${known}.`);
}
