import { readFileSync } from "node:fs";
import { primitives } from "../../src/plugin/primitives.ts";
import { parseTrust, type Trust, verifyFile } from "../../src/verify/index.ts";
import { newKey } from "./forger.mjs";

export const spec = (name: string) => readFileSync(new URL(`../../spec/${name}`, import.meta.url));
export const forger = newKey();
export const trust = parseTrust(primitives, spec("trust.jsonc").toString());
trust.keys?.push(forger.text);

// Thousands of altered copies share nearly all their signatures, so each is checked once.
const checked = new Map<string, Promise<boolean>>();
const remembering: typeof primitives = {
  ...primitives,
  verify(key, message, signature) {
    const id = [primitives.toBase64(key), message, primitives.toBase64(signature)].join();
    if (!checked.has(id)) checked.set(id, primitives.verify(key, message, signature));
    return checked.get(id)!;
  },
};

export const check = (bytes: Uint8Array, policy: Trust = {}) => verifyFile(bytes, { ...trust, ...policy }, remembering);
