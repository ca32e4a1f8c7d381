// One attempt at a model call: the gate, the reserve, the request on disk, then the outcome.
import { messageOf } from "../core/errors.ts";
import type { End, Event, Request } from "../core/events.ts";
import { stopOf } from "../core/lane.ts";
import * as ledger from "../core/ledger.ts";
import type { Route } from "../core/route.ts";
import type { Exchange, ModelCall } from "../core/seams.ts";
import { outputCap } from "../core/window.ts";
import type { Rendered } from "../wire/index.ts";
import { pass } from "./gate.ts";
import type { LiveLane } from "./lane.ts";
import { newSalt } from "./recorder.ts";

type Refused = { kind: "refused"; body: End };
type Admitted = { request: Event<"request">; rendered: Rendered };
type Wanted = Pick<Request, "aside" | "maxOutput">;

const refused = (reason: End["reason"], message?: string): Refused => ({ kind: "refused", body: { reason, message } });

export async function exchange(lane: LiveLane, asked: Wanted = {}): Promise<Event<"reply" | "failure"> | Refused> {
  const route = await lane.prepare();
  const passage = await pass(lane, { type: "request", route });
  if (lane.signal.aborted) return refused("cancelled");
  if (!passage.ok) return refused("blocked", passage.reason);

  const size = await lane.render(asked);
  const caps = [asked.maxOutput, outputCap(lane.state, route, size)].filter((cap) => cap !== undefined);
  const wanted = { aside: asked.aside, maxOutput: caps.length ? Math.min(...caps) : undefined };
  const allowance = lane.session.mounts.find("allowance");
  if (!allowance) return send(lane, route, await admit(lane, route, wanted));

  const claim = `${lane.session.id}:${newSalt()}`;
  // Naming an output cap adds a few bytes to the body.
  const input = ledger.boundInput(size, lane.state.meter) + 64;
  const reserve = (output: number) => (route.price ? ledger.reserveFor(route.price, input, output) : 0n);
  const most = wanted.maxOutput ?? ledger.USUAL_OUTPUT;
  const granted = await allowance.reserve(
    claim,
    reserve(Math.min(most, ledger.LEAST_OUTPUT)),
    reserve(most),
    lane.signal,
  );
  if (granted === undefined)
    return refused(lane.signal.aborted ? "cancelled" : "budget", "The shared budget is spent.");
  const admitted = await admit(lane, route, wanted, granted);
  // A request that could not be saved is never sent, so it costs nothing.
  await lane.session.commit().catch((error) => allowance.settle(claim, 0n).finally(() => Promise.reject(error)));
  const outcome = await send(lane, route, admitted);
  await allowance.settle(claim, outcome.kind === "refused" ? 0n : (lane.session.state.charges.get(outcome.seq) ?? 0n));
  return outcome;
}

/** Records the request once its reserve fits, with a lower output cap if that is what it takes. */
async function admit(lane: LiveLane, { price }: Route, wanted: Wanted, granted?: bigint): Promise<Admitted | Refused> {
  const book = lane.session.state.ledger;
  const isCapped = price && (book.ceiling !== undefined || granted !== undefined);
  let maxOutput = isCapped ? (wanted.maxOutput ?? ledger.USUAL_OUTPUT) : wanted.maxOutput;
  while (!lane.signal.aborted) {
    const rendered = await lane.render({ aside: wanted.aside, maxOutput });
    // From here to the append nothing waits, so no other lane can take the same room.
    const input = ledger.boundInput(rendered, lane.state.meter);
    const output = maxOutput ?? ledger.USUAL_OUTPUT;
    const reserve = price ? ledger.reserveFor(price, input, output) : 0n;
    const left = book.ceiling === undefined ? reserve : book.ceiling - book.spent - book.outstanding;
    const room = granted !== undefined && granted < left ? granted : left;
    if (!price || reserve <= room) {
      const { bytes, textBytes, images } = rendered;
      const digest = rendered.digest(lane.state.salt as string);
      const body = {
        digest,
        bytes,
        textBytes,
        images,
        maxOutput,
        reserve: price && String(reserve),
        aside: wanted.aside,
      };
      return { request: lane.append({ kind: "request", body }), rendered };
    }
    if (reserve > left && book.outstanding > 0n) {
      await anyOutcome(lane); // most of the other lanes' reserves will come back
      continue;
    }
    maxOutput = ledger.affordableOutput(price, input, output, room);
    if (maxOutput === undefined) {
      const [spent, ceiling] = [book.spent, book.ceiling ?? book.spent + room].map(ledger.formatDollars);
      return refused(
        "budget",
        `${spent} of ${ceiling} is spent, and the next call could pass that. Raise --budget to go on.`,
      );
    }
  }
  return refused("cancelled");
}

const anyOutcome = (lane: LiveLane) =>
  lane.until((done) =>
    lane.session.watch((update) => {
      if (update.type === "event" && (update.event.kind === "reply" || update.event.kind === "failure")) done();
    }),
  );

async function send(lane: LiveLane, route: Route, admitted: Admitted | Refused) {
  if ("kind" in admitted) return admitted;
  const { session } = lane;
  const { request, rendered } = admitted;
  const call: ModelCall = {
    route,
    body: rendered.body,
    lane: lane.name,
    seq: request.seq,
    salt: lane.state.salt as string,
    head: await session.commit(),
    signal: lane.signal,
    onDelta: (delta) => request.body.aside === undefined && session.emit({ type: "delta", lane: lane.name, ...delta }),
  };
  let exchanged: Exchange;
  let event: Event<"reply" | "failure">;
  try {
    exchanged = await session.mounts.use("model").send(call);
    event = lane.append(exchanged[0]);
  } catch (error) {
    // Every request needs an outcome, or its reserve is never released.
    const message = await session.mask(messageOf(error));
    return lane.append({ kind: "failure", body: { code: "bad_request", message, accepted: true } });
  }
  for (const draft of exchanged.slice(1)) lane.append(draft);
  if (event.kind !== "reply") return event;
  // The record keeps the provider's word. A caller that wants a whole summary needs to know of a cut.
  return { ...event, body: { ...event.body, stop: stopOf(event.body, route, request.body.maxOutput) } };
}
