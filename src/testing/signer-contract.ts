// What every `Signer` must do, as checks that any test runner can call.
import assert from "node:assert/strict";
import { formatNote, isSignedBy, parseKey, parseNote, primitives, type Signer } from "../plugin/index.ts";

export interface SignerCheck {
  name: string;
  run(signer: Signer): Promise<void>;
}

async function verifies(signer: Signer, text: string, signature: Uint8Array): Promise<boolean> {
  const key = parseKey(primitives, signer.key);
  assert.ok(key, `${signer.key} is not a verifier key`);
  const note = parseNote(primitives, formatNote(primitives, text, key, signature));
  return note !== undefined && isSignedBy(primitives, note, key);
}

export const signerContract: SignerCheck[] = [
  {
    name: "its own key and those that it trusts are verifier keys",
    async run({ key, trusted = [] }) {
      for (const text of [key, ...trusted]) assert.ok(parseKey(primitives, text), `${text} is not a verifier key`);
    },
  },
  {
    name: "a signature covers the UTF-8 of its message, and no other message",
    async run(signer) {
      const text = "origin\n1\nnaïve 🔑\n";
      const signature = await signer.sign(text);
      assert.ok(await verifies(signer, text, signature), "the signature does not verify");
      assert.ok(!(await verifies(signer, text.replace("1", "2"), signature)));
    },
  },
  {
    name: "messages that are signed at once each get their own signature",
    async run(signer) {
      const texts = Array.from({ length: 16 }, (_, size) => `origin\n${size}\n`);
      const signatures = await Promise.all(texts.map((text) => signer.sign(text)));
      for (const [at, text] of texts.entries())
        assert.ok(await verifies(signer, text, signatures[at] as Uint8Array), `signature ${at} does not verify`);
    },
  },
];
