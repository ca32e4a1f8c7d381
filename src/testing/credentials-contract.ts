// What every `Credentials` must do, as checks that any test runner can call.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import type { Credentials } from "../core/seams.ts";

export interface CredentialsCheck {
  name: string;
  /** `holding` makes credentials whose source has these keys. */
  run(holding: (keys: Record<string, string>) => Credentials | Promise<Credentials>): Promise<void>;
}

const newKey = () => randomBytes(20).toString("hex");

export const credentialsContract: CredentialsCheck[] = [
  {
    name: "a key is found by its own name, and by no other",
    async run(holding) {
      const key = newKey();
      const credentials = await holding({ ONE_API_KEY: key });
      assert.equal(credentials.get("ONE_API_KEY"), key);
      assert.equal(credentials.get("OTHER_API_KEY"), undefined);
    },
  },
  {
    name: "an empty key is a settings error",
    async run(holding) {
      const credentials = await holding({ ONE_API_KEY: "" });
      assert.throws(() => credentials.get("ONE_API_KEY"), { code: "settings" });
    },
  },
  {
    name: "a key that was given out is a secret, and no tool gets it, whatever its name",
    async run(holding) {
      const key = newKey();
      const credentials = await holding({ GATEWAY: key });
      credentials.secrets();
      credentials.get("GATEWAY");
      assert.ok(credentials.secrets().includes(key), "secrets() leaves it out");
      assert.ok(!JSON.stringify(credentials.environment()).includes(key), "environment() holds it");
    },
  },
  {
    name: "no tool gets a key that was never asked for",
    async run(holding) {
      const key = newKey();
      const credentials = await holding({ ONE_API_KEY: key });
      assert.ok(!JSON.stringify(credentials.environment()).includes(key), "environment() holds it");
    },
  },
];
