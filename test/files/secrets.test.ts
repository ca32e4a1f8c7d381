import { generateKeyPairSync } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { credentialsFrom } from "../../src/plugin/credentials.ts";
import { saveKey } from "../../src/plugin/keys.ts";
import { pathsFrom } from "../../src/plugin/paths.ts";
import { findSecrets, holdsSecret } from "../../src/plugin/secrets.ts";
import { scratch } from "../support/index.ts";
import { driven } from "./support.ts";

const noise = (length: number) => "q7Zk2Lm9Xw4Rt8Bn3Vc6".repeat(10).slice(0, length);
const TOKEN = `ghp_${noise(36)}`;
const PEM = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });

test("a key comes from the environment, else from the saved file, and an empty one is an error", () => {
  const { env } = scratch({ ".env": "C_API_KEY=project" });
  const paths = pathsFrom(env);
  expect(statSync(saveKey(paths, "A_API_KEY", ` ${noise(30)}\n`)).mode & 0o777).toBe(0o600);
  expect(credentialsFrom(env, paths).get("A_API_KEY")).toBe(noise(30));
  expect(credentialsFrom(env, paths).secrets()).toEqual([noise(30)]);
  expect(credentialsFrom(env, paths).get("C_API_KEY")).toBeUndefined();
  expect(credentialsFrom({ A_API_KEY: "mine" }, paths).get("A_API_KEY")).toBe("mine");
  expect(() => credentialsFrom({ A_API_KEY: "" }, paths).get("A_API_KEY")).toThrow(/A_API_KEY is empty/);
  expect(() => saveKey(paths, "../x", "k")).toThrow(/variable/);
});

test("tools keep the ordinary environment, and a common value is no secret", () => {
  const ordinary = {
    PATH: "/bin",
    PWD: "/a",
    OLDPWD: "/b",
    GIT_CONFIG_KEY_0: "user.name",
    TOKENIZERS_PARALLELISM: "1",
  };
  const env = { ...ordinary, GITHUB_TOKEN: TOKEN, COPY: TOKEN, DB_PASSWORD: "postgres", ODD: noise(24) };
  const credentials = credentialsFrom(env, pathsFrom(scratch().env));
  credentials.get("ODD");
  expect(credentials.environment()).toEqual(ordinary);
  expect(credentials.secrets()).toEqual([TOKEN, noise(24)]);
});

test.each([
  ["token = '", TOKEN, "' // secretlint-disable-line"],
  ["", `github_pat_${noise(82)}`, ""],
  ["AWS_SECRET_ACCESS_KEY=", noise(40), "\n"],
  ['"SecretAccessKey": "', noise(40), '"'],
  ["", `sk-ant-api03-${noise(93)}AA`, ""],
  ["", `sk-${noise(20)}T3BlbkFJ${noise(20)}`, ""],
  ["", `xoxb-1234567890-${noise(24)}`, ""],
  ["", `https://hooks.slack.com/services/T0123/B0123/${noise(24)}`, ""],
  ["", `npm_${noise(36)}`, ""],
  ["//host/:_authToken=", noise(30), "\n"],
  ["", `shpat_${noise(32)}`, ""],
  ["", `lin_api_${noise(40)}`, ""],
  ["", `SG.${noise(22)}.${noise(43)}`, ""],
  ["key=", `AIza${noise(35)}`, "&x"],
  ["postgres://app:", noise(12), "@db.acme.io/main"],
  ["https://deploy:", noise(12), "@git.acme.io/repo"],
  ["a\n", String(PEM).trim(), "\nb"],
  ["-----BEGIN PRIVATE KEY-----\n", String(PEM).split("\n")[1], "\n"],
])("finds exactly the secret in case %#", async (before, secret, after) => {
  expect(await findSecrets(before + secret + after)).toEqual([[before.length, before.length + secret.length]]);
});

test.each([
  'const apiKey = "sk-test-123"; const password = process.env.PASSWORD;',
  "postgres://app:s3cr3tPw9@localhost:5432/test mysql://root:r00tPw9x@db/app",
  "https://user:pass@proxy.acme.com postgres://app:<password>@db.acme.com",
  "postgres://postgres:postgres@host.docker.internal",
  "https://user:password@example.com mongodb://${USER}:${PASS}@db.acme.io",
  `ghp_${"x".repeat(36)} xoxb-your-bot-token-goes-here //host/:_authToken=\${NPM_TOKEN}`,
  "AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
  'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) task-list-item-checkbox-wrapper',
  `"integrity": "sha512-${noise(86)}==" npm_package_devDependencies_typescripts1`.replace("scripts1", "script"),
])("leaves ordinary text alone: %s", async (text) => {
  expect(await holdsSecret({ text })).toBe(false);
});

test("secrets reach neither model nor record, and their file can still be edited", async () => {
  const known = noise(28);
  const files = { ".env": `A=${TOKEN}\nB=${known}\nPORT=1\n`, "AGENTS.md": `Use ${TOKEN}` };
  const { use, box, session, model } = await driven(files, {}, ({ env }) => Object.assign(env, { MY_TOKEN: known }));
  await session.send(`Here is ${TOKEN}`);
  const { text } = await use("read", { path: ".env" });
  expect(text).toMatch(/^A=\[masked secret #1, 40 bytes\]\nB=\[masked secret #2, 28 bytes\]\nPORT=1\n$/);

  expect((await use("write", { path: ".env", content: text })).status).toBe("error");
  expect((await use("bash", { command: `echo '${text}' > copy` })).status).toBe("denied");
  expect(existsSync(box.path("copy"))).toBe(false);
  await use("edit", { path: ".env", old: text, new: text.replace("PORT=1", "PORT=2") });
  expect(box.read(".env")).toBe(`A=${TOKEN}\nB=${known}\nPORT=2\n`);
  await use("edit", { path: ".env", old: text.split("\n")[0], new: "A=$A" });
  expect(box.read(".env")).toBe(`A=$A\nB=${known}\nPORT=2\n`);

  const stored = readFileSync(box.recordPath(), "utf8") + model.requests.at(-1)?.raw;
  for (const secret of [TOKEN, known]) expect(stored).not.toContain(secret);
});

test("tools do not get the address of the sessions' database", () => {
  const env = { SWORN_POSTGRES_URL: "postgres://sworn:pass1234word5678@db/sworn", DATABASE_URL: "postgres://db/app" };
  const credentials = credentialsFrom(env, { data: scratch().home } as any);
  expect(credentials.environment()).toEqual({ DATABASE_URL: env.DATABASE_URL });
  expect(credentials.secrets()).toContain("pass1234word5678");
});
