import { SwornError } from "../core/errors.ts";
import { oncePer } from "../core/once.ts";
import type { Signer } from "../core/seams.ts";
import { primitives } from "../plugin/primitives.ts";
import { formatNote, parseKey } from "../proof/note.ts";

export const keyOf = oncePer((signer: Signer) => {
  const key = parseKey(primitives, signer.key);
  if (!key) throw new SwornError("plugin", `The signer's key "${signer.key}" is not a C2SP verifier key.`);
  return key;
});

export const signNote = async (signer: Signer, text: string): Promise<string> =>
  formatNote(primitives, text, keyOf(signer), await signer.sign(text));
