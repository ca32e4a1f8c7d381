import type { Context } from "hono";
import * as z from "zod/mini";
import { SwornError } from "../../core/errors.ts";

export function parsed<T>(schema: z.ZodMiniType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, code }) => `${path.join(".") || "the request"}: ${code}`);
  throw new SwornError("usage", `The request has the wrong shape (${problems.join("; ")}).`);
}

/** A request's body, which must have these fields and no other. */
export const bodyOf = async <Shape extends z.core.$ZodShape>(c: Context, shape: Shape) =>
  parsed(z.strictObject(shape), await c.req.json());
