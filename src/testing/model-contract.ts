// What every `Model` that talks to a server must do, as checks that any test runner can call.
import assert from "node:assert/strict";
import {
  type Delta,
  type Event,
  type Exchange,
  emptyState,
  laneOf,
  MAIN,
  type Model,
  primitives,
  Renderer,
  textOf,
} from "../plugin/index.ts";
import { type Script, type ScriptedModel, scriptedModel } from "./model.ts";

/** Gives `job` a model whose default route leads to the scripted server at `url`. */
export type WithModel = (url: string, job: (model: Model) => Promise<void>) => Promise<unknown>;

export interface ModelCheck {
  name: string;
  run(withModel: WithModel): Promise<void>;
}

interface Trial {
  outcome: Exchange[0];
  deltas: Delta[];
  body: Buffer;
  server: ScriptedModel;
}

async function attempt(model: Model, server: ScriptedModel, signal: AbortSignal): Promise<Trial> {
  const route = await model.route(undefined, undefined);
  const { body } = await new Renderer({ primitives, readBlob: () => assert.fail("there are no blobs") }).render({
    ...laneOf(emptyState(), MAIN),
    route,
    setup: { seq: 0, body: { sections: [], tools: [] } } as unknown as Event<"setup">,
    context: [{ seq: 1, type: "user", text: "Hello" }],
  });
  const deltas: Delta[] = [];
  const place = { lane: MAIN, seq: 2, salt: "", head: { size: 3, root: "", note: "" } };
  const [outcome] = await model.send({ ...place, route, body, signal, onDelta: (delta) => deltas.push(delta) });
  return { outcome, deltas, body: Buffer.concat(body), server };
}

const check = (name: string, script: (cancel: () => void) => Script, judge: (trial: Trial) => void): ModelCheck => ({
  name,
  async run(withModel) {
    const stop = new AbortController();
    const server = await scriptedModel(script(() => stop.abort()));
    let trial: Trial | undefined;
    await withModel(server.url, async (model) => {
      trial = await attempt(model, server, stop.signal);
    }).finally(() => server.close());
    assert.ok(trial, "the job was not run");
    judge(trial);
  },
});

const failureIn = ({ outcome }: Trial) => (outcome.kind === "failure" ? outcome.body : assert.fail("it gave a reply"));

export const modelContract: ModelCheck[] = [
  check(
    "it sends exactly the bytes that were recorded, once",
    () => ["Hi"],
    ({ body, server }) =>
      assert.deepEqual(
        server.requests.map(({ raw }) => raw),
        [body],
      ),
  ),
  check(
    "a reply has the text that was streamed, and the usage",
    () => [{ text: "Hi there", usage: { input: 7, output: 3 } }],
    ({ outcome, deltas }) => {
      assert.ok(outcome.kind === "reply");
      assert.equal(textOf(outcome.body.parts), "Hi there");
      assert.equal(deltas.map(({ text }) => text).join(""), "Hi there");
      assert.deepEqual([outcome.body.usage?.input, outcome.body.usage?.output], [7, 3]);
    },
  ),
  check(
    "a rate limit is a typed failure with its wait, and is not retried",
    () => [{ status: 429, json: { error: { message: "Slow down" } }, headers: { "retry-after": "2" } }],
    (trial) => {
      const { code, retryAfterMs, accepted } = failureIn(trial);
      assert.deepEqual([code, retryAfterMs, accepted, trial.server.requests.length], ["rate_limited", 2000, false, 1]);
    },
  ),
  check(
    "a stream that breaks is a failure that may be charged",
    () => [{ text: "Hi there", cutAfter: 1 }],
    (trial) => assert.equal(failureIn(trial).accepted, true),
  ),
  check(
    "a cancel ends a silent request",
    (cancel) => () => {
      cancel();
      return { hang: true };
    },
    (trial) => assert.equal(failureIn(trial).code, "cancelled"),
  ),
];
