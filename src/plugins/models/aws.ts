// Signature Version 4, with keys from the environment or else from the AWS command, which knows profiles and SSO.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { AwsV4Signer } from "aws4fetch";
import { codeOf, type Host, messageOf, oneLine, primitives } from "../../plugin/index.ts";

interface Keys {
  AccessKeyId: string;
  SecretAccessKey: string;
  SessionToken?: string;
  Expiration?: string;
}

const RENEW_BEFORE_MS = 60_000;
const exported = new WeakMap<Host, Keys>();

async function keysFor(host: Host): Promise<Keys> {
  const variables = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
  const [AccessKeyId, SecretAccessKey, SessionToken] = variables.map((name) => host.use("credentials").get(name));
  if (AccessKeyId && SecretAccessKey) return { AccessKeyId, SecretAccessKey, SessionToken };
  const kept = exported.get(host);
  if (kept && !(Date.parse(kept.Expiration ?? "") < Date.now() + RENEW_BEFORE_MS)) return kept;
  // Run outside the project, so that a relative folder on the PATH finds nothing of the project's.
  const options = { env: host.env, cwd: "/", timeout: 60_000 };
  const { stdout } = await promisify(execFile)(
    "aws",
    ["configure", "export-credentials", "--format", "process"],
    options,
  ).catch((error) => {
    const said = error.killed ? "the aws command gave no answer in 60 s" : oneLine(messageOf(error), 300);
    const cause = codeOf(error) === "ENOENT" ? "the aws command is not installed" : said;
    const fix =
      "Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or sign in with the aws command.";
    throw new Error(`No AWS credentials were found (${cause}). ${fix}`);
  });
  const keys: Keys = JSON.parse(stdout);
  exported.set(host, keys);
  return keys;
}

export async function authorise(host: Host, url: URL, body: readonly Uint8Array[]) {
  const keys = await keysFor(host);
  const hasher = primitives.hasher();
  for (const piece of body) hasher.update(piece);
  const { headers } = await new AwsV4Signer({
    url: url.href,
    method: "POST",
    headers: { "x-amz-content-sha256": Buffer.from(hasher.digest()).toString("hex") },
    service: "bedrock",
    region: /\.([a-z]+(?:-[a-z]+)+-\d+)\./.exec(url.hostname)?.[1] ?? host.env.AWS_REGION ?? "us-east-1",
    accessKeyId: keys.AccessKeyId,
    secretAccessKey: keys.SecretAccessKey,
    sessionToken: keys.SessionToken,
  }).sign();
  return { headers: Object.fromEntries(headers), secrets: [keys.SecretAccessKey, keys.SessionToken ?? ""] };
}
