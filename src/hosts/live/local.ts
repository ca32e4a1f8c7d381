// A session of this process, as a screen uses it.
import { type Answer, type BlobRef, isKind, MAIN, messageOf, type Session, SwornError } from "../../plugin/index.ts";
import { serial } from "../../plugin/serial.ts";
import type { Agent } from "../../sdk/agent.ts";
import { isCommand } from "../view/input.ts";
import type { Completions, Info, Input, Live, LiveUpdate, Outcome } from "../view/live.ts";
import { USER_SHELL } from "../view/transcript.ts";
import { withDisplay } from "./display.ts";
import { InFlight } from "./in-flight.ts";

export class LocalLive implements Live {
  private readonly inFlight = new InFlight();
  private completer?: Promise<(text: string) => Promise<Completions>>;
  private shells = 0;
  private tracking = false;
  /** Lines that have not answered yet. */
  private pending = 0;
  /** Attaching files takes time, and messages must keep their order. */
  private readonly inOrder = serial();
  private sharing?: Promise<(() => void) | undefined>;

  constructor(
    readonly agent: Agent,
    readonly session: Session,
    /** A person's choice of model outlasts the session. A program's does not. */
    readonly options: { keepsModel?: boolean } = {},
  ) {}

  /** Whether closing it would stop something: a turn of any lane, a command or a background job. */
  get working(): boolean {
    const { lanes, byKind } = this.session.state;
    const jobs = byKind["jobs.start"]?.length !== byKind["jobs.end"]?.length;
    return jobs || this.pending > 0 || [...lanes.values()].some(({ turn }) => turn);
  }

  /** Lets the screens of other processes join. */
  async share(): Promise<void> {
    this.sharing ??= import("./socket.ts")
      .then(({ serveLive }) => serveLive(this, this.agent.paths, this.session.id))
      .catch((error) => void this.session.notice(`No other screen can join this session: ${messageOf(error)}`));
    await this.sharing;
  }

  async close(): Promise<void> {
    this.sharing ??= Promise.resolve(undefined);
    const stopSharing = await this.sharing;
    // Last, so that a screen that joined finds the lock free.
    await this.session.close().finally(stopSharing);
  }

  watch(listener: (update: LiveUpdate) => void, from = 0): () => void {
    const stop = this.session.watch((update) => listener(withDisplay(this.session, update)), from);
    for (const update of this.inFlight.list()) listener(update);
    this.track();
    return stop;
  }

  /** Not in the constructor, since the first watcher is the one that hears the notices of the start. */
  private track(): void {
    if (!this.tracking) this.session.watch((update) => this.inFlight.apply(update));
    this.tracking = true;
  }

  async info(): Promise<Info> {
    const { id, cwd, settings, state, main } = this.session;
    const model = await main.chosenRoute().then(
      (route) => ({ route }),
      (error) => ({ problem: messageOf(error) }),
    );
    const walls = { sandbox: settings.sandbox ?? "workspace-write", network: settings.allowNetwork === true };
    const preferences = { keys: settings.keys, notify: settings.notify };
    const ceiling = state.ledger.ceiling?.toString();
    return { id, cwd, ...model, ...walls, preferences, ceiling, branch: await branchOf(cwd) };
  }

  submit(input: Input): Promise<Outcome> {
    this.track();
    this.pending++;
    return this.take(input).finally(() => this.pending--);
  }

  private async take(input: Input): Promise<Outcome> {
    const line = input.text.trim();
    if (isCommand(line)) return (await import("./commands.ts")).runCommand(line, this);
    if (line.startsWith("!")) await this.shell(line);
    else if (input.lane && input.lane !== MAIN) {
      if (input.images?.length) throw new SwornError("usage", "A subagent takes only text. Remove the image.");
      await this.session.command(`/agents send ${input.lane} ${line}`);
    } else await this.inOrder(() => this.send(input));
    return { type: "done" };
  }

  private async send({ text: typed, mode, images: pasted = [] }: Input): Promise<void> {
    const { session } = this;
    const { expandMentions } = await import("../../plugin/mentions.ts");
    const { text, images = [], asOf } = await expandMentions(typed, session.main);
    for (const image of pasted) {
      const { storeImage } = await import("../../plugin/images.ts");
      images.push(await storeImage(session.blobs, Buffer.from(image, "base64")));
    }
    await this.begin("message", () => session.send(text, { mode, asOf, images: images.length ? images : undefined }));
  }

  /** Waits for a turn's first event and not for its end, which arrives as an update. */
  async begin(kind: "message" | "request", start: () => Promise<unknown>): Promise<void> {
    const { session } = this;
    const from = session.state.events.length;
    let begun = false;
    let stop = () => {};
    await new Promise((resolve, reject) => {
      stop = session.watch((update) => {
        begun ||= update.type === "event" && update.event.seq >= from && isKind(update.event, kind);
        if (begun) resolve(undefined);
      });
      start().then(resolve, (error) => (begun ? session.notice(messageOf(error)) : reject(error)));
    }).finally(stop);
  }

  /** `!command` tells the model what ran and what it printed, and `!!command` does not. */
  private async shell(line: string): Promise<void> {
    const { main } = this.session;
    const command = line.replace(/^!!?\s*/, "");
    if (!command) return;
    const id = `${USER_SHELL}-${this.session.state.events.length}-${this.shells++}`;
    const result = await main.call("bash", { command }, id);
    if (!line.startsWith("!!")) {
      const text = `The user ran this command:\n$ ${await this.session.mask(command)}\n${result.text}`;
      main.append({ kind: "note", body: { from: USER_SHELL, text } });
    }
    await this.session.commit();
  }

  async answer(question: number, answer: Answer): Promise<void> {
    await this.session.answer(question, answer);
  }

  cancel() {
    return this.session.cancel();
  }

  async withdraw(message: number) {
    return this.session.main.withdraw(message);
  }

  async complete(text: string): Promise<Completions> {
    this.completer ??= import("./complete.ts").then(({ completer }) => completer(this.session));
    return (await this.completer)(text);
  }

  async readBlob(ref: BlobRef): Promise<string> {
    return Buffer.from(await this.session.readBlob(ref)).toString("base64");
  }
}

async function branchOf(cwd: string): Promise<string | undefined> {
  const { tryGit } = await import("../../plugin/git.ts");
  const found = await tryGit(["rev-parse", "--abbrev-ref", "HEAD"], { cwd }).catch(() => undefined);
  return found?.code === 0 ? found.stdout.toString().trim() : undefined;
}
