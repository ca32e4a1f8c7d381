// The notary's folder:
//   trust            for auditors          token          for the first client
//   keys/            its signing keys      clients/NAME   the hash of each client's token
//   grants.jsonl     grants, statements    calls/         attempts and receipts, a file for each grant
//   witness.jsonl    the checkpoints that it cosigned
import { randomBytes } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { codeOf, SwornError } from "../../core/errors.ts";
import { tryLock } from "../../plugin/lock.ts";
import { replaceFile } from "../../plugin/own-file.ts";
import { primitives } from "../../plugin/primitives.ts";
import { type SigningKey, signingKey } from "../../plugin/signing-key.ts";
import { type Notarial, notarialText } from "../../proof/notarial.ts";
import { COSIGNATURE, formatKey } from "../../proof/note.ts";

const CLIENT = /^[a-z0-9][a-z0-9_-]{0,63}$/;
const FIRST_CLIENT = "default";

export type Sign = <T extends keyof Notarial>(type: T, fields: Notarial[T]) => string;

const hashOf = (token: string) => primitives.toBase64(primitives.sha256(token));

export const cosigningKey = ({ name, publicKey }: SigningKey): string =>
  formatKey(primitives, name, publicKey, COSIGNATURE);

export class Folder {
  constructor(readonly path: string) {}

  at = (...names: string[]) => join(this.path, ...names);

  /** For commands that must not make a second notary out of a mistyped path. */
  static existing(path: string): Folder {
    if (existsSync(join(path, "keys"))) return new Folder(path);
    throw new SwornError("usage", `${path} is not a notary's folder. Start one there first: sworn notary --dir DIR`);
  }

  /** Two notaries on one folder would give out the same numbers. Returns the function that frees it. */
  lock(): () => void {
    for (const name of ["keys", "calls"]) mkdirSync(this.at(name), { recursive: true, mode: 0o700 });
    const lock = openSync(this.at("lock"), "w", 0o600);
    if (tryLock(lock)) return () => closeSync(lock);
    closeSync(lock);
    throw new SwornError("locked", `Another notary is running on ${this.path}. Stop it, or use another folder.`);
  }

  /** Makes what a first start lacks. The newest key signs. */
  async prepare(): Promise<{ sign: Sign; witness: SigningKey }> {
    const signer = await this.key(this.generations().at(-1) ?? 1);
    if (!existsSync(this.at("trust"))) await this.writeTrust();
    if (!existsSync(this.at("clients"))) {
      const token = newToken(FIRST_CLIENT);
      replaceFile(this.at("token"), `${token}\n`);
      replaceFile(this.at("clients", FIRST_CLIENT), hashOf(token));
    }
    return { sign: (type, fields) => signer.note(notarialText(type, fields)), witness: await this.witnessKey() };
  }

  /** Returns the new key, which signs from the next start on. */
  async rotate(): Promise<string> {
    const { key } = await this.key((this.generations().at(-1) ?? 0) + 1);
    await this.writeTrust();
    return key;
  }

  private generations(): number[] {
    const numbers = readdirSync(this.at("keys")).flatMap((name) => /^notary-(\d+)\.json$/.exec(name)?.[1] ?? []);
    return numbers.map(Number).sort((a, b) => a - b);
  }

  private key = (generation: number) => signingKey(this.at("keys", `notary-${generation}.json`), "sworn-notary");
  private witnessKey = () => signingKey(this.at("keys", "witness.json"), "sworn-witness");

  private async writeTrust(): Promise<void> {
    const notaries = await Promise.all(this.generations().map(async (number) => (await this.key(number)).key));
    const trust = { notaries, witnesses: [cosigningKey(await this.witnessKey())] };
    replaceFile(this.at("trust"), `${JSON.stringify(trust, null, 2)}\n`, 0o644);
  }

  /** A new token, in place of any that the client had. Only its hash is kept. */
  issue(client: string): string {
    const token = newToken(client);
    replaceFile(this.clientFile(client), hashOf(token));
    return token;
  }

  revoke(client: string): void {
    const file = this.clientFile(client);
    if (!existsSync(file)) throw new SwornError("not_found", `The notary in ${this.path} has no client ${client}.`);
    rmSync(file);
  }

  /** The file is read each time, so a new or revoked token takes effect at once. */
  clientOf(token: string): string | undefined {
    const [client = ""] = token.split(".");
    try {
      return CLIENT.test(client) && readFileSync(this.clientFile(client), "utf8") === hashOf(token)
        ? client
        : undefined;
    } catch (error) {
      if (codeOf(error) === "ENOENT") return undefined;
      throw error;
    }
  }

  private clientFile(client: string): string {
    if (CLIENT.test(client)) return this.at("clients", client);
    throw new SwornError("usage", `"${client}" cannot name a client. Use small letters, digits, _ and -.`);
  }
}

const newToken = (client: string) => `${client}.${randomBytes(32).toString("base64url")}`;
