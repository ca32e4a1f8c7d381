import { existsSync } from "node:fs";
import * as z from "zod";
import { SwornError } from "../../core/errors.ts";
import { parseDollars } from "../../core/ledger.ts";
import { readJsonc } from "../../plugin/jsonc.ts";
import { primitives } from "../../plugin/primitives.ts";
import { parseKey } from "../../proof/note.ts";

const dollars = z.union([z.string(), z.number()]).transform((amount) => parseDollars(amount));

const route = z
  .strictObject({
    model: z.string(),
    upstream: z.url({ protocol: /^https?$/ }),
    api: z.string(),
    price: z.string(),
    contextWindow: z.int().positive(),
    keyVariable: z.string(),
  })
  .partial()
  .refine(({ model, upstream }) => model ?? upstream, "A route needs a model or an upstream")
  .refine(({ keyVariable, upstream }) => upstream ?? !keyVariable, "keyVariable is for a route with an upstream");

const schema = z.strictObject({
  host: z.string().default("127.0.0.1"),
  port: z.int().min(0).max(65_535).default(8470),
  tls: z.strictObject({ cert: z.string(), key: z.string() }).optional(),
  routes: z.array(route).default([]),
  sessionBudget: dollars.optional(),
  clientBudget: dollars.optional(),
  totalBudget: dollars.optional(),
  maxRequestMegabytes: z.number().positive().max(256).default(32),
  requestsPerMinute: z.int().positive().default(6_000),
  concurrentCalls: z.int().positive().default(512),
  logs: z.array(z.string().refine((key) => parseKey(primitives, key), "Not a verifier key")).default([]),
});

export type NotarySettings = z.output<typeof schema>;
export type NotaryOptions = z.input<typeof schema>;
export type RouteSettings = NotarySettings["routes"][number];

/** The file, if there is one, and then the flags. */
export function readNotarySettings(file: string, flags: NotaryOptions): NotarySettings {
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  const saved = existsSync(file) ? (readJsonc(file) as object) : {};
  const checked = schema.safeParse({ ...saved, ...Object.fromEntries(given) });
  if (!checked.success) {
    const problems = checked.error.issues.map(({ path, message }) =>
      [path.join("."), message].filter(Boolean).join(": "),
    );
    throw new SwornError("settings", `Wrong settings in ${file} or the flags. ${problems.join("; ")}.`);
  }
  if (checked.data.routes.length) return checked.data;
  throw new SwornError("usage", `The notary has nowhere to send calls. Give --upstream URL, or routes in ${file}.`);
}
