// The one writer of a record. Events are folded at once and reach the disk in commits; nothing acts before its commit.
import { randomFillSync } from "node:crypto";
import { codeOf, messageOf, SwornError } from "../core/errors.ts";
import type { Draft, Entry, Event, Kind } from "../core/events.ts";
import type { Head, Log, Signer } from "../core/seams.ts";
import { apply, laneOf, type State } from "../core/state.ts";
import { primitives } from "../plugin/primitives.ts";
import * as lines from "../proof/lines.ts";
import { signNote } from "./signing.ts";
import type { Stored } from "./stored.ts";

/** An event that nothing waits for is still on disk this soon. */
const COMMIT_WITHIN_MS = 25;
const MAX_BODY_LENGTH = 32 * 2 ** 20;
/** The largest file that Node reads, and so the largest record that can be opened again. */
const MAX_RECORD_BYTES = 2 ** 31 - 1;
/** No model call starts past this. The rest is room for what is under way, and for an undo or erasure later. */
const FULL_BYTES = 1.75 * 2 ** 30;
const SALT_BYTES = 18;

// One call for random bytes costs about as much as hashing an event, so they are drawn in bulk.
const entropy = Buffer.alloc(SALT_BYTES * 64);
let drawn = entropy.length;

export function newSalt(): string {
  if (drawn === entropy.length) {
    randomFillSync(entropy);
    drawn = 0;
  }
  drawn += SALT_BYTES;
  return entropy.toString("base64", drawn - SALT_BYTES, drawn);
}

export class Recorder {
  readonly state: State;
  private staged = "";
  private writing: Promise<unknown> = Promise.resolve();
  private timer?: NodeJS.Timeout;
  private stopped?: SwornError;

  constructor(
    readonly id: string,
    readonly log: Log,
    private readonly signer: Signer,
    /** What is on disk. It follows each commit. */
    readonly stored: Stored,
    private readonly onCommit: (events: Entry[]) => void,
  ) {
    this.state = stored.state;
  }

  append<K extends Kind>(lane: string, draft: Draft<K>, parent = laneOf(this.state, lane).leaf): Event<K> {
    if (this.stopped) throw this.stopped;
    const { kind } = draft;
    if (kind === "request" && this.stored.length >= FULL_BYTES) {
      throw new SwornError("limit", `This session's record is full, at 1.75 GiB. All of it is saved. ${this.wayOn()}`);
    }
    const labels = [...(draft.labels ?? [])];
    const unfit = [lane, kind, ...labels].find((name) => !lines.isName(name));
    if (unfit !== undefined) {
      throw new SwornError("invalid", `"${unfit}" cannot name a lane, kind or label. Use letters, digits and _.:/@-`);
    }
    if (labels.length > lines.MAX_LABELS) {
      throw new SwornError("limit", `This ${kind} has over ${lines.MAX_LABELS} labels. Use fewer, wider ones.`);
    }
    const { salt, text } = draft.stored ?? { salt: newSalt(), text: lines.encodeBody(draft.body) };
    if (text.length > MAX_BODY_LENGTH) throw new SwornError("limit", `This ${kind} is over the limit of 32 MB.`);

    const seq = this.state.events.length;
    const commitment = lines.commitTo(primitives, salt, text);
    // The state gets the body as a reader will find it, so that it never knows more than the record does.
    const event = {
      seq,
      parent,
      lane,
      kind,
      time: draft.time ?? Date.now(),
      labels,
      commitment,
      body: JSON.parse(text),
    };
    const header = lines.encodeHeader(event);
    this.fold(event as Event);
    this.stored.tree.push(header);
    this.staged += lines.formatEventLine({ header, content: { salt, body: text } });
    // A session in which nothing was said leaves no file.
    if (this.stored.head || kind === "message") {
      this.timer ??= setTimeout(() => this.commit().catch(() => {}), COMMIT_WITHIN_MS);
    }
    return event as Event<K>;
  }

  /** A fold that fails halfway leaves a state that no record would give, so nothing more may be built on it. */
  private fold(event: Event): void {
    try {
      apply(this.state, event);
    } catch (cause) {
      this.state.events.length = event.seq;
      throw this.stop(`a plugin wrote a malformed ${event.kind} event (${messageOf(cause)})`, cause);
    }
  }

  private wayOn(): string {
    return `Start a new session, or go on from an earlier event with: sworn run --session ${this.id} --fork --from EVENT`;
  }

  private stop(why: string, cause: unknown): SwornError {
    const next = codeOf(cause) === "limit" ? this.wayOn() : `Once that is mended, run: sworn run --session ${this.id}`;
    const message = `Cannot save the session: ${why}. Nothing that was saved is lost. ${next}`;
    this.stopped = new SwornError("storage", message, { cause });
    return this.stopped;
  }

  /** Commits that wait behind a slow disk are joined into one. After a failure, every later one fails too. */
  commit(): Promise<Head> {
    const written = this.writing.then(() => this.write());
    this.writing = written;
    return written;
  }

  private async write(): Promise<Head> {
    const { stored, staged } = this;
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!staged && stored.head) return stored.head;
    this.staged = "";
    const events = this.state.events.slice(stored.head?.size ?? 0);
    const { size } = stored.tree;
    const root = primitives.toBase64(stored.tree.root());
    try {
      const note = await signNote(this.signer, lines.checkpointText(this.id, size, root));
      const bytes = Buffer.from(staged + lines.formatCheckpointLine(note));
      if (stored.length + bytes.length > MAX_RECORD_BYTES) throw new SwornError("limit", "its record would pass 2 GiB");
      // Torn bytes go in the same stroke that records them, so that a second crash cannot hide the first.
      await (stored.untorn
        ? this.log.replace(Buffer.concat([stored.untorn, bytes]))
        : this.log.append(bytes, stored.length));
      stored.untorn = undefined;
      stored.length += bytes.length;
      stored.digest.update(bytes);
      stored.head = { size, root, note };
    } catch (cause) {
      throw this.stop(messageOf(cause), cause);
    }
    this.onCommit(events);
    return stored.head;
  }

  /** Takes no more events. Resolves to whether all of them are on disk. */
  async finish(): Promise<boolean> {
    const failed = this.stopped !== undefined;
    this.stopped ??= new SwornError("closed", `Session ${this.id} is closed.`);
    try {
      await this.writing;
      if (this.stored.head || this.timer) await this.commit();
    } catch (error) {
      if (!failed) throw error; // otherwise it has been told
    } finally {
      clearTimeout(this.timer);
    }
    return !failed && this.stored.head !== undefined;
  }
}
