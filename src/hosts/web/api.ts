// The routes under /api. The guard has passed every request that gets here.
import { type Context, Hono } from "hono";
import * as z from "zod/mini";
import { SwornError } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";
import { searchSessions } from "../../sdk/search.ts";
import { listSessions, type SessionSummary } from "../../sdk/sessions.ts";
import { liveIds } from "../live/socket.ts";
import { bodyOf, parsed } from "./input.ts";
import type { Listing } from "./protocol.ts";
import { providers } from "./providers.ts";
import { type Place, Room } from "./room.ts";
import { createStreams } from "./stream.ts";

const LISTED = 200;
const seq = z.int().check(z.nonnegative());
const text = z.string();
const { optional } = z;
const INPUT = {
  text,
  mode: optional(z.enum(["steer", "queue"])),
  images: optional(z.array(text)),
  lane: optional(text),
};
const ANSWER = { question: seq, allow: z.boolean(), text: optional(text), remember: optional(z.boolean()) };

const method =
  <Shape extends z.core.$ZodShape>(
    shape: Shape,
    run: (room: Room, input: z.output<z.ZodMiniObject<Shape, z.core.$strict>>) => unknown,
  ) =>
  async (room: Room, c: Context) =>
    run(room, await bodyOf(c, shape));

const METHODS = new Map(
  Object.entries({
    submit: method(INPUT, (room, input) => room.submit(input)),
    answer: method(ANSWER, async (room, { question, ...answer }) =>
      (await room.live()).answer(question, { ...answer, by: "browser" }),
    ),
    cancel: method({}, async (room) => (await room.live()).cancel()),
    withdraw: method({ message: seq }, async (room, { message }) => (await room.live()).withdraw(message)),
    complete: method({ text }, async (room, { text }) => (await room.live()).complete(text)),
    info: method({}, (room) => room.info()),
    release: method({}, (room) => room.release()),
  }),
);

export function createApi(home: Agent, place: Place) {
  const rooms = new Map<string, Room>();
  const streamOf = createStreams();
  const known = new Map<string, SessionSummary>();
  const machine = { store: place.store, paths: home.paths };

  function roomOf(id: string): Room {
    if (!/^[\w-]{1,128}$/.test(id)) throw new SwornError("usage", "That is not a session id.");
    const room = rooms.get(id) ?? new Room(id, place);
    rooms.set(id, room);
    return room;
  }

  async function list(query: string): Promise<Listing> {
    const elsewhere = new Set(liveIds(home.paths));
    const found = query ? (await searchSessions(home, query, { all: true, limit: LISTED })).found : undefined;
    const matches = new Map(found?.map(({ id, line }) => [id, line]));
    const all = await listSessions(home, { all: true, limit: found ? Infinity : LISTED, known });
    const sessions = all
      .filter(({ id }) => !found || matches.has(id))
      .map((entry) => {
        const source =
          rooms.get(entry.id)?.source === "here" ? "here" : elsewhere.has(entry.id) ? "terminal" : "stored";
        return { ...entry, source, match: matches.get(entry.id) } as const;
      });
    return { cwd: home.cwd, sessions };
  }

  const api = new Hono()
    .route("/providers", providers(home))
    .get("/sessions", async (c) => c.json(await list(c.req.query("search")?.trim() ?? "")))
    .post("/sessions", async (c) => {
      const { cwd = home.cwd } = await bodyOf(c, { cwd: optional(text) });
      const agent = await place.agentIn(cwd);
      const session = await agent.start();
      await roomOf(session.id).host(agent, session);
      return c.json({ id: session.id });
    })
    .get("/sessions/:id/stream", async (c) => {
      const from = parsed(seq, Number(c.req.query("from") ?? 0));
      const stream = await streamOf(roomOf(c.req.param("id")), from, c.req.raw.signal);
      return c.body(stream, 200, { "Content-Type": "application/x-ndjson" });
    })
    .post("/sessions/:id/blob", async (c) => {
      const ref = await bodyOf(c, { blob: text, size: seq, sha256: text });
      return c.body((await roomOf(c.req.param("id")).readBlob(ref)) as Uint8Array<ArrayBuffer>);
    })
    .get("/sessions/:id/verify", async (c) => {
      const { ownTrust, verifyStored } = await import("../audit/local.ts");
      const { openRepository } = await import("../audit/repository.ts");
      const room = roomOf(c.req.param("id"));
      const repository = await openRepository(await room.folder(), undefined);
      return c.json(await home.withSeams((seams) => verifyStored(machine, room.id, ownTrust(seams), repository)));
    })
    .get("/sessions/:id/export", async (c) => {
      const { exportSession } = await import("../audit/export.ts");
      const secrets = await home.withSeams(async (seams) => seams.find("credentials")?.secrets() ?? []);
      const { bundle, notes } = await exportSession(machine, roomOf(c.req.param("id")).id, { withhold: [], secrets });
      const bytes = Buffer.concat(bundle);
      const form = new FormData();
      const content =
        c.req.query("as") === "html" ? await (await import("../page/render.ts")).renderPage(bytes) : bytes;
      form.set("file", new Blob([content]));
      form.set("notes", notes.join(" "));
      const response = new Response(form);
      return c.newResponse(response.body, response);
    })
    .post("/sessions/:id/:method", async (c) => {
      const run = METHODS.get(c.req.param("method"));
      return run ? c.json((await run(roomOf(c.req.param("id")), c)) ?? null) : c.notFound();
    });
  return { api, close: () => Promise.allSettled([...rooms.values()].map((room) => room.close())) };
}
