// The methods of `sworn rpc`, each with the shape of its parameters. docs/rpc.md is the reference.
import * as z from "zod/mini";
import en from "zod/v4/locales/en.js";
import { type Json, type Session, storeImage, type Tool, VERSION } from "../../plugin/index.ts";
import { type Callbacks, pluginsFor } from "../../profiles/callbacks.ts";
import type { Agent } from "../../sdk/agent.ts";
import type { LocalLive } from "../live/local.ts";
import type { Peer } from "./peer.ts";

export class InvalidParams extends Error {}

type Method = (params: unknown, peer: Peer) => Promise<unknown>;
type Params<Shape extends z.core.$ZodShape> = z.output<z.ZodMiniObject<Shape, z.core.$strict>>;

function checked<T>(schema: z.ZodMiniType<T>, value: unknown, what: string): T {
  const result = schema.safeParse(value, { error: en().localeError });
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "));
  throw new InvalidParams(`Wrong ${what}. ${problems.join("; ")}.`);
}

function method<Shape extends z.core.$ZodShape>(
  shape: Shape,
  run: (params: Params<Shape>, peer: Peer) => unknown,
): Method {
  const schema = z.strictObject(shape);
  return async (params, peer) => run(checked(schema, params, "parameters"), peer);
}

const onSession = <Shape extends z.core.$ZodShape>(
  shape: Shape,
  run: (params: Params<Shape>, live: LocalLive) => unknown,
) =>
  method({ ...shape, session: text }, (params, peer) =>
    run(params as Params<Shape>, peer.live((params as { session: string }).session)),
  );

const text = z.string();
const maybeText = z.optional(text);
const flag = z.optional(z.boolean());
const seq = z.int().check(z.nonnegative());
const nullAsNone = z.transform((given: string | null) => given ?? undefined);
const object = z.record(text, z.unknown());
const message = { text, mode: z.optional(z.enum(["steer", "queue"])), images: z.optional(z.array(text)) };

const toolSpec = z.strictObject({
  name: text.check(z.regex(/^[\w-]{1,64}$/)),
  description: text,
  input: object,
  front: flag,
  readOnly: flag,
  parallel: flag,
  repeatable: flag,
});
const toolOutput = z.strictObject({
  text,
  status: z.optional(z.enum(["ok", "error"])),
  details: z.optional(z.json()),
  labels: z.optional(z.array(text)),
});
const place = { cwd: maybeText, settings: z.optional(object) };
const opening = {
  ...place,
  tools: z.optional(z.array(toolSpec)),
  interactive: flag,
  callbacks: z.optional(z.array(z.enum(["approve", "ask"]))),
};
const approval = { allow: z.boolean(), text: maybeText, remember: flag, by: z._default(text, "program") };

const toolAt = (peer: Peer, spec: z.output<typeof toolSpec>): Tool => ({
  ...spec,
  input: spec.input as Record<string, Json>,
  async run(args, { call, idempotencyKey, lane, signal }) {
    const params = { session: lane.session.id, name: spec.name, args, call, idempotencyKey };
    const output = await peer.request("tool", params, signal);
    return typeof output === "string"
      ? output
      : checked(toolOutput, output, `result from the tool ${spec.name}, which did run`);
  },
});

function callbacksAt(peer: Peer, names: string[], session: () => string | undefined): Callbacks {
  const callback = <T>(name: string, schema: z.ZodMiniType<T>) =>
    names.includes(name)
      ? async (question: object, signal: AbortSignal) =>
          checked(schema, await peer.request(name, { session: session(), question }, signal), `result of ${name}`)
      : undefined;
  return {
    approve: callback("approve", z.union([z.boolean(), z.strictObject(approval)])),
    ask: callback("ask", z.pipe(z.nullable(text), nullAsNone)),
  };
}

const agentFor = ({ cwd, settings }: Params<typeof place>, peer: Peer): Agent =>
  peer.agent.with(settings ?? {}, { cwd });

async function begin(params: Params<typeof opening>, peer: Peer, how: (agent: Agent) => Promise<Session>) {
  let session: Session | undefined;
  const tools = params.tools?.map((spec) => toolAt(peer, spec));
  const plugins = pluginsFor(callbacksAt(peer, params.callbacks ?? [], () => session?.id));
  const agent = agentFor(params, peer).with({}, { interactive: params.interactive, tools, plugins });
  session = await how(agent);
  await peer.hold(agent, session);
  return { session: session.id, events: session.state.events.length };
}

export const METHODS: Record<string, Method> = {
  version: method({}, () => ({ harness: VERSION })),
  start: method({ ...opening, id: maybeText }, (params, peer) =>
    begin(params, peer, (agent) => agent.start({ id: params.id })),
  ),
  open: method({ ...opening, session: maybeText }, (params, peer) =>
    begin(params, peer, (agent) => agent.open(params.session)),
  ),
  fork: method({ ...opening, session: maybeText, event: z.optional(seq) }, async (params, peer) => {
    const { forkSession } = await import("../../sdk/fork.ts");
    return begin(params, peer, (agent) => forkSession(agent, params.session, params.event));
  }),
  list: method({ ...place, all: flag, limit: z.optional(seq) }, async ({ all, limit, ...where }, peer) =>
    (await import("../../sdk/sessions.ts")).listSessions(agentFor(where, peer), { all, limit }),
  ),
  verify: method(
    { ...place, target: maybeText, trust: maybeText, require: z.optional(z.array(text)) },
    async (params, peer) => {
      const { verifyTarget } = await import("../audit/local.ts");
      return JSON.parse((await verifyTarget(agentFor(params, peer), params.target, { ...params, json: true })).text);
    },
  ),
  watch: method({ session: text, from: z.optional(seq) }, ({ session, from }, peer) => peer.watch(session, from)),
  unwatch: method({ session: text }, ({ session }, peer) => peer.unwatch(session)),
  close: method({ session: text }, ({ session }, peer) => peer.close(session)),

  send: onSession(message, async ({ text, mode, images: given = [] }, { session }) => {
    const images = [];
    for (const image of given) images.push(await storeImage(session.blobs, Buffer.from(image, "base64")));
    const result = await session.send(text, { mode, images: images.length ? images : undefined });
    return { ...result, cost: session.state.ledger };
  }),
  resume: onSession({}, async (_, { session }) => {
    const result = await session.resume();
    return result && { ...result, cost: session.state.ledger };
  }),
  answer: onSession({ question: seq, ...approval }, ({ question, ...answer }, live) => live.answer(question, answer)),
  cancel: onSession({}, (_, live) => live.cancel()),
  withdraw: onSession({ message: seq }, ({ message }, live) => live.withdraw(message)),
  command: onSession({ line: text }, ({ line }, { session }) => session.command(line)),
  call: onSession({ tool: text, args: z._default(z.json(), {}) }, async ({ tool, args }, { session }) => {
    const result = await session.main.call(tool, args);
    await session.commit();
    return result;
  }),
  setModel: onSession({ model: text }, ({ model }, { session }) => session.main.setModel(model)),
  branch: onSession({ event: seq }, ({ event }, { session }) => session.main.branch(event)),
  commit: onSession({}, (_, { session }) => session.commit()),
  reload: onSession({}, (_, { session }) => session.reload()),
  info: onSession({}, (_, live) => live.info()),
  submit: onSession(message, (input, live) => live.submit(input)),
  complete: onSession({ text }, ({ text }, live) => live.complete(text)),
  readBlob: onSession({ blob: text, size: seq, sha256: text }, (ref, live) => live.readBlob(ref)),
};
