// The trust file: the auditor's keys and policy, as JSON with comments.
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import * as z from "zod/mini";
import { SwornError } from "../core/errors.ts";
import { COSIGNATURE, ED25519, parseKey } from "../proof/note.ts";
import type { Primitives } from "../proof/primitives.ts";
import { labelPolicy, maxAge, textThat } from "../rules/provenance-schema.ts";
import { describeIssue } from "./shapes.ts";

const MAX_LENGTH = 1_000_000;

const isDate = (text: string) => /^\d{4}-\d\d-\d\d(T.+(Z|[+-]\d\d:\d\d))?$/.test(text) && Date.parse(text) >= 0;

function schema(primitives: Primitives) {
  const keys = (type: number) => {
    const advice = `is not a sound verifier key of type ${type}, written name+id+key`;
    return z.array(textThat((text) => parseKey(primitives, text)?.type === type, advice));
  };
  return z.partial(
    z.strictObject({
      keys: keys(ED25519),
      witnesses: keys(COSIGNATURE),
      /** How many of the witnesses must have cosigned. By default it is more than half. */
      quorum: z.int().check(z.gte(1)),
      notaries: keys(ED25519),
      /** The auditor's own ceiling. */
      budget: textThat((text) => /^\d+(\.\d{1,12})?$/.test(text), 'must be dollars, such as "2.50"'),
      labels: labelPolicy,
      maxAge,
      versions: z.record(z.string(), textThat(isDate, "must be a date such as 2026-03-01 or 2026-03-01T09:00:00Z")),
    }),
  );
}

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
  const result = schema(primitives).safeParse(value);
  if (!result.success) throw refuse(describeIssue(result.error));
  const { quorum = 0, witnesses = [] } = result.data;
  if (quorum > witnesses.length) throw refuse(`its quorum is ${quorum}, and it names fewer witnesses than that`);
  return result.data;
}
