import { createPrivateKey, type KeyObject, randomBytes, sign } from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, messageOf, type Signer, SwornError } from "../core/index.ts";
import { formatKey, formatNote, type Key, parseKey } from "../proof/index.ts";
import { makeFolder, syncFolders } from "./disk.ts";
import { primitives } from "./primitives.ts";

/** What comes before the 32 random bytes of a private key (RFC 8410, section 7). */
const PKCS8_ED25519 = "302e020100300506032b657004220420";

export interface SigningKey extends Signer {
  name: string;
  publicKey: Uint8Array;
  sign(message: string): Uint8Array;
  /** The text as a C2SP signed note. */
  note(text: string): string;
}

/** The Ed25519 key in this file, made on first use under a random name that starts with `prefix`. */
export async function signingKey(path: string, prefix: string): Promise<SigningKey> {
  if (!existsSync(path)) await createKey(path, `${prefix}/${randomBytes(6).toString("hex")}`);
  let name: string;
  let privateKey: KeyObject;
  let publicKey: Uint8Array;
  try {
    // A JWK, because it loads in a fraction of the time that PEM takes.
    const jwk = JSON.parse(new TextDecoder().decode(readFileSync(path)));
    privateKey = createPrivateKey({ format: "jwk", key: jwk });
    publicKey = Buffer.from(jwk.x, "base64url");
    name = jwk.kid;
  } catch (cause) {
    const reason = cause instanceof SyntaxError ? "it is not JSON" : messageOf(cause); // a SyntaxError quotes the file
    throw new SwornError("storage", `Cannot read the signing key ${path}: ${reason}. Restore it from a backup.`);
  }
  const key = formatKey(primitives, name, publicKey);
  const signed = (message: string) => sign(null, Buffer.from(message), privateKey);
  const note = (text: string) => formatNote(primitives, text, parseKey(primitives, key) as Key, signed(text));
  return { name, publicKey, key, sign: signed, note };
}

async function createKey(path: string, kid: string): Promise<void> {
  const folders = makeFolder(dirname(path));
  // Not generateKeyPairSync: Node 20 can deadlock if it collects garbage while a key from it is exported as a JWK.
  const der = Buffer.concat([Buffer.from(PKCS8_ED25519, "hex"), randomBytes(32)]);
  const jwk = { ...createPrivateKey({ key: der, format: "der", type: "pkcs8" }).export({ format: "jwk" }), kid };
  const draft = `${path}.${randomBytes(6).toString("hex")}`;
  try {
    writeFileSync(draft, `${JSON.stringify(jwk)}\n`, { mode: 0o600, flush: true });
    linkSync(draft, path); // unlike a rename, this lets the first of two racing processes win
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  await syncFolders(folders);
}
