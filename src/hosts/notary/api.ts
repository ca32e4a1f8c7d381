// The notary's endpoints. spec/notary.md defines them.
import type { IncomingMessage, ServerResponse } from "node:http";
import * as z from "zod";
import { codeOf, messageOf } from "../../core/errors.ts";
import { gather } from "../../plugin/bytes.ts";
import { type Line, type Missed, Refusal } from "../../plugin/notary-api.ts";
import { primitives } from "../../plugin/primitives.ts";
import { hash, money } from "../../proof/notarial.ts";
import { parseKey } from "../../proof/note.ts";
import { asText, parseObject } from "../../wire/json.ts";
import type { Book, Link } from "./book.ts";
import { Calls } from "./calls.ts";
import type { Folder } from "./folder.ts";
import { Limits } from "./limits.ts";
import type { NotarySettings } from "./settings.ts";
import type { Upstreams } from "./upstreams.ts";
import type { Answer, Witness } from "./witness.ts";

const SMALL_BODY = 65_536;
const STATUS: Record<string, number> = { auth: 401, budget: 402, output_limit: 402, overflow: 413, rate_limited: 429 };

const count = z.int().min(0);
const digits = z
  .string()
  .regex(/^\d{1,15}$/)
  .transform(Number);
const session = z.string().regex(/^[\w-]{1,128}$/);
const key = z
  .string()
  .max(256)
  .refine((text) => /^[!-~]+$/.test(text) && parseKey(primitives, text));
const SHAPES = {
  route: z.strictObject({ model: z.string().min(1).max(256).optional(), effort: z.string().max(256).optional() }),
  grants: z.strictObject({ session, key, previous: z.string().optional(), ceiling: z.optional(money) }),
  chain: z.strictObject({ session }),
  recover: z.strictObject({ recorded: count, request: count.optional(), cancelled: z.boolean().optional() }),
  close: z.strictObject({ recorded: count, size: count, root: hash }),
  call: z.object({
    "sworn-route": z.string(),
    "sworn-request": digits,
    "sworn-salt": z.string().regex(/^[\w+/=]{22,88}$/),
    "sworn-size": digits,
    "sworn-root": hash,
    "sworn-recorded": digits,
  }),
};

function check<T>(shape: z.ZodType<T>, value: unknown): T {
  const { data, error } = shape.safeParse(value);
  if (error) throw new Refusal("bad_request", `The request is malformed, at "${error.issues[0]?.path.join(".")}".`);
  return data;
}

/** A body that is too large is left unread, and the answer still reaches the client. */
const bodyOf = (request: IncomingMessage, most: number) =>
  gather(request.iterator({ destroyOnReturn: false }), most, "The request");

const json = (value: unknown, status = 200): Answer => [status, JSON.stringify(value), "application/json"];

export interface Office {
  folder: Folder;
  settings: NotarySettings;
  book: Book;
  upstreams: Upstreams;
  witness: Witness;
  report(problem: string): void;
}

export function handlerFor({ folder, settings, book, upstreams, witness, report }: Office) {
  const limits = new Limits(settings);
  const calls = new Calls();

  async function call({ open: grant }: Link, request: IncomingMessage, response: ServerResponse): Promise<undefined> {
    const stop = new AbortController();
    response.on("close", () => response.writableFinished || stop.abort());
    const headers = check(SHAPES.call, request.headers);
    if (!grant) throw new Refusal("bad_request", "The grant is closed.");
    const body = await bodyOf(request, settings.maxRequestMegabytes * 2 ** 20);
    const terms = new URLSearchParams(`terms=${headers["sworn-route"]}`).get("terms") ?? "";
    const upstream = await upstreams.find(check(SHAPES.route, { model: asText(parseObject(terms)?.model) }).model);
    if (terms !== upstream.terms) {
      throw new Refusal(
        "bad_request",
        "Its route or prices are not the session's. Resume the session to get them anew.",
      );
    }
    grant.forget(headers["sworn-recorded"]);
    response.setHeader("content-type", "application/x-ndjson");
    const line = (value: Line) => `${JSON.stringify(value)}\n`;
    const delivery = await calls.make({
      grant,
      upstream,
      body,
      stop,
      request: headers["sworn-request"],
      salt: headers["sworn-salt"],
      size: headers["sworn-size"],
      root: headers["sworn-root"],
      onDelta: (delta) => response.write(line({ delta })),
    });
    response.end(line({ delivery }));
  }

  async function recover(
    link: Link,
    { recorded, request, cancelled }: z.infer<typeof SHAPES.recover>,
  ): Promise<Missed> {
    link.open?.forget(recorded);
    const deliveries = (await link.open?.recover(request, cancelled)) ?? [];
    await link.statement?.durable;
    return { deliveries, statement: link.statement?.note };
  }

  async function open(client: string, asked: z.infer<typeof SHAPES.grants>) {
    const note = await book.open(client, asked);
    witness.admit(asked.key);
    return { note };
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<Answer | undefined> {
    const path = request.method === "POST" ? (request.url ?? "") : "";
    const text = async () => (await bodyOf(request, SMALL_BODY)).toString();
    if (path === "/witness/add-checkpoint") return witness.addCheckpoint(await text());
    const [, id = "", action = /^\/v1\/(route|grants|chain)$/.exec(path)?.[1]] =
      /^\/v1\/grants\/(\w+)\/(calls|recover|close)$/.exec(path) ?? [];
    if (!action) return json({ message: "This is a Sworn notary. Use it with: sworn run --notary URL" }, 404);

    const client = folder.clientOf(request.headers.authorization?.replace(/^Bearer /i, "") ?? "");
    if (!client) throw new Refusal("auth", "The token in SWORN_NOTARY_TOKEN is unknown or revoked.");
    if (action === "calls") return limits.within(client, () => call(book.find(client, id), request, response));
    const fields = parseObject(await text());
    // Recovering and closing are never limited, or a busy client could not complete its record.
    if (action === "recover") return json(await recover(book.find(client, id), check(SHAPES.recover, fields)));
    if (action === "close") return json({ note: await book.close(book.find(client, id), check(SHAPES.close, fields)) });
    return limits.within(client, async () => {
      if (action === "grants") return json(await open(client, check(SHAPES.grants, fields)));
      if (action === "route") return json(await upstreams.routeFor(check(SHAPES.route, fields)));
      const chain = book.chainOf(check(SHAPES.chain, fields).session);
      return json({ notes: chain.flatMap(({ note, statement }) => (statement ? [note, statement.note] : note)) });
    });
  }

  function failure(error: unknown, response: ServerResponse): Answer {
    const refusal = codeOf(error) === "limit" ? new Refusal("overflow", messageOf(error)) : error;
    if (refusal instanceof Refusal) {
      const { reason, message, retryAfterMs } = refusal;
      return json({ refusal: reason, message, retryAfterMs }, STATUS[reason] ?? 400);
    }
    if (!response.destroyed) report(messageOf(error));
    return json({ message: "The notary failed. Its log says why." }, 500);
  }

  return async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const given = await answer(request, response).catch((error) => failure(error, response));
    if (!given) return;
    const [status, text, type = "text/plain; charset=utf-8"] = given;
    request.resume();
    if (response.headersSent) response.destroy();
    else response.writeHead(status, { "content-type": type }).end(text);
  };
}
