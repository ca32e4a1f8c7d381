import { SwornError } from "../core/errors.ts";
import type { Signer } from "../core/seams.ts";
import { primitives } from "../plugin/primitives.ts";
import { formatNote, type Key, parseKey } from "../proof/note.ts";

const keys = new WeakMap<Signer, Key>();

export function keyOf(signer: Signer): Key {
  const key = keys.get(signer) ?? parseKey(primitives, signer.key);
  if (!key) throw new SwornError("plugin", `The signer's key "${signer.key}" is not a C2SP verifier key.`);
  keys.set(signer, key);
  return key;
}

export const signNote = async (signer: Signer, text: string): Promise<string> =>
  formatNote(primitives, text, keyOf(signer), await signer.sign(text));
