// Rebuilds each request from the events before it.
import { codeOf } from "../core/errors.ts";
import type { Entry, Event } from "../core/events.ts";
import type { BlobReader } from "../core/seams.ts";
import { laneOf, type State } from "../core/state.ts";
import { readBlob } from "../proof/blobs.ts";
import type { Primitives } from "../proof/primitives.ts";
import type { Quirks } from "../wire/quirks.ts";
import { Renderer } from "../wire/render.ts";
import { Refutation } from "./claim.ts";

export interface Sources {
  primitives: Primitives;
  evidence: { blobs: BlobReader };
}

// biome-ignore format: it is only a list, which the compiler keeps whole
const KNOWN_QUIRKS: Record<keyof Quirks, 1> = {
  body: 1, thinking: 1, efforts: 1, images: 1, nativeSchema: 1, cache: 1, placeholderSignature: 1, path: 1,
  outputLimitField: 1, systemRole: 1, reasoningField: 1, reasoningRequired: 1, userAfterResult: 1, resultName: 1,
  callIds: 1, unsignedReasoning: 1,
};

/** An observer that claims share by `audit.use(requests)`. It refutes a request that is not what the record says. */
export function requests({ primitives, evidence }: Sources) {
  const renderers = new Map<string, Renderer>();
  const hiddenSalt = new Set<string>();
  /** Requests by `seq`: those that match, those that lack a body, blob or salt, and those of a codec or quirk that is unknown here. */
  const found = { rebuilt: new Set<number>(), withheld: new Set<number>(), foreign: new Set<number>() };

  async function rebuild({ seq, lane: name, body }: Event<"request">, state: State): Promise<void> {
    const lane = laneOf(state, name);
    if (!lane.route || lane.salt === undefined) throw new Refutation("It is a request with no route or no salt.");
    const renderer =
      renderers.get(name) ?? new Renderer({ primitives, readBlob: (ref) => readBlob(primitives, evidence.blobs, ref) });
    renderers.set(name, renderer);
    try {
      const rendered = await renderer.render(lane, { maxOutput: body.maxOutput, aside: body.aside });
      if (rendered.digest(lane.salt) !== body.digest) {
        // A later Sworn changes a request's bytes only behind a new quirk, and its sessions are no forgeries.
        const isNewer = Object.keys(lane.route.quirks).some((quirk) => !Object.hasOwn(KNOWN_QUIRKS, quirk));
        if (isNewer) return void found.foreign.add(seq);
        throw new Refutation("The request that was sent is not the one that the events before it give.");
      }
      if (rendered.bytes !== body.bytes || rendered.textBytes !== body.textBytes || rendered.images !== body.images) {
        throw new Refutation("The request's recorded size is not its real size.");
      }
      found.rebuilt.add(seq);
    } catch (error) {
      if (codeOf(error) === "not_found") found.withheld.add(seq);
      else if (codeOf(error) === "settings") found.foreign.add(seq);
      else throw error;
    }
  }

  return {
    ...found,
    see(entry: Entry, state: State): Promise<void> | undefined {
      if (entry.kind === "span") hiddenSalt[entry.body ? "delete" : "add"](entry.lane);
      if (entry.kind !== "request") return undefined;
      if (entry.body && !hiddenSalt.has(entry.lane)) return rebuild(entry, state);
      found.withheld.add(entry.seq);
      return undefined;
    },
  };
}
