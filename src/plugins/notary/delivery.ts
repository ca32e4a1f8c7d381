import { commitTo, type Draft, encodeBody, primitives, SwornError } from "../../plugin/index.ts";
import type { Delivery } from "../../plugin/notary-api.ts";
import { parseNotarial } from "../../proof/notarial.ts";
import { parseObject } from "../../wire/json.ts";

/** The events for an outcome and its receipt. Its bytes go into the record as they are, so they must fit a line of it. */
export function checked({ note, salt, text }: Delivery) {
  const receipt = parseNotarial(primitives, "receipt", note)?.fields;
  const body = parseObject(text);
  const fits = body && encodeBody(body) === text && /^[A-Za-z0-9+/]{22,86}$/.test(salt);
  if (!receipt || !fits || commitTo(primitives, salt, text) !== receipt.commitment) {
    throw new SwornError("unavailable", "The notary sent an outcome that does not match its receipt.");
  }
  const outcome = { kind: receipt.outcome, body, stored: { salt, text } } as unknown as Draft<"reply" | "failure">;
  const drafts: [typeof outcome, Draft] = [outcome, { kind: "notary.receipt", body: { note } }];
  return { receipt, drafts };
}
