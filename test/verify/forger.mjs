// A forger who holds a trusted key. It is written from spec/record.md and shares no code with Sworn, so the tests also
// show that the specification is enough.
import { createHash, generateKeyPairSync, randomBytes, sign } from "node:crypto";

const H = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();

export function newKey(name = "forger") {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const typed = Buffer.concat([Buffer.of(1), publicKey.export({ type: "spki", format: "der" }).subarray(-32)]);
  const id = H(`${name}\n`, typed).subarray(0, 4);
  return {
    text: `${name}+${id.toString("hex")}+${typed.toString("base64")}`,
    note: (text) =>
      `${text}\n— ${name} ${Buffer.concat([id, sign(null, Buffer.from(text), privateKey)]).toString("base64")}\n`,
  };
}

/** A record as events to edit. `commit` marks those that a checkpoint follows. */
export function unpack(record) {
  const events = [];
  for (const line of Buffer.from(record).toString().trimEnd().split("\n")) {
    const { header, salt, body, checkpoint } = JSON.parse(line);
    if (checkpoint) events.at(-1).commit = true;
    else events.push({ ...header, salt, body });
  }
  return events;
}

/**
 * Numbers, commits to and signs the events afresh. Each follows the last of its lane, unless it is a branch or sets
 * `forcedParent`. The first key goes into event 0, and a `key` event switches to the one that it names.
 */
export function pack(events, ...keys) {
  const lines = [];
  const leaves = new Map();
  const peaks = [];
  let key = keys[0];
  for (const [seq, event] of events.entries()) {
    const { lane = "main", kind, time = 0, labels = [], salt = randomBytes(16).toString("base64") } = event;
    if (kind === "key") key = keys.find(({ text }) => text === event.body.key);
    const body = event.text ?? JSON.stringify(seq === 0 ? { ...event.body, key: key.text } : event.body);
    const parent = event.forcedParent ?? (kind === "branch" ? event.parent : leaves.get(lane)) ?? null;
    const commitment = body ? H(`sworn/body/v1\n${salt}\n${body}`).toString("base64") : event.commitment;
    const header = JSON.stringify({ seq, parent, lane, kind, time, labels, commitment });
    lines.push(body ? `{"header":${header},"salt":"${salt}","body":${body}}` : `{"header":${header}}`);
    leaves.set(lane, seq);
    peaks.push(H("\0", header));
    for (let size = seq + 1; size % 2 === 0; size /= 2) peaks.push(H("\x01", ...peaks.splice(-2)));
    if (!event.commit && seq < events.length - 1) continue;
    const root = peaks.reduceRight((right, left) => H("\x01", left, right)).toString("base64");
    lines.push(JSON.stringify({ checkpoint: key.note(`sworn/session/${events[0].body.id}\n${seq + 1}\n${root}\n`) }));
  }
  return Buffer.from(`${lines.join("\n")}\n`);
}
