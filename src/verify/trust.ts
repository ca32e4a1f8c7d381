// The trust file: the auditor's keys and policy, as JSON with comments. Each claim declares the keys that it reads.
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import * as z from "zod/mini";
import { SwornError } from "../core/errors.ts";
import { ED25519, parseKey } from "../proof/note.ts";
import type { Primitives } from "../proof/primitives.ts";
import * as budget from "./claims/budget.ts";
import * as flows from "./claims/flows.ts";
import * as freshness from "./claims/freshness.ts";
import * as integrity from "./claims/integrity.ts";
import * as receipts from "./claims/receipts.ts";
import * as witnessed from "./claims/witnessed.ts";
import { describeIssue } from "./shapes.ts";

const MAX_LENGTH = 1_000_000;

/** The schema of a C2SP verifier key, which stays text. Its type is Ed25519 unless given. */
export type KeyField = (type?: number) => z.ZodMiniString<string>;

const schema = (key: KeyField) =>
  z.strictObject({
    ...integrity.trustKeys(key),
    ...witnessed.trustKeys(key),
    ...receipts.trustKeys(key),
    ...budget.trustKeys,
    ...flows.trustKeys,
    ...freshness.trustKeys,
  });

export type Trust = z.infer<ReturnType<typeof schema>>;

/** Throws a `settings` error that names the place and the cause. */
export function parseTrust(primitives: Primitives, text: string, name = "The trust file"): Trust {
  const refuse = (cause: string) => new SwornError("settings", `${name} cannot be used: ${cause}.`);
  if (text.length > MAX_LENGTH) throw refuse("it is over 1 MB");
  const source = text.replace(/^\uFEFF/, "");
  const errors: ParseError[] = [];
  let value: unknown;
  try {
    value = parse(source, errors, { allowTrailingComma: true });
  } catch {
    throw refuse("it is nested too deeply");
  }
  const [error] = errors;
  if (error) {
    const line = source.slice(0, error.offset).split("\n").length;
    throw refuse(`line ${line} is not JSON (${printParseErrorCode(error.error)})`);
  }
  const key: KeyField = (type = ED25519) =>
    z
      .string()
      .check(
        z.refine(
          (text) => parseKey(primitives, text)?.type === type,
          `is not a sound verifier key of type ${type}, written name+id+key`,
        ),
      );
  const result = schema(key).safeParse(value);
  if (!result.success) throw refuse(describeIssue(result.error));
  const { quorum = 0, witnesses = [] } = result.data;
  if (quorum > witnesses.length) throw refuse(`its quorum is ${quorum}, and it names fewer witnesses than that`);
  return result.data;
}
