import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { MAIN, type Message } from "../../../core/events.ts";
import { Button } from "../../components/chrome.tsx";
import { type Completions, sentIn } from "../../view/index.ts";
import type { Connection } from "./connection.ts";
import { moved, Options } from "./dialogs.tsx";
import { attachment, type Draft } from "./draft.ts";

const COMPLETABLE = /^\/[^\s/]*$|(?:^|[\s(])@(?:"[^"\n]*|\S*)$/;
const HISTORY_KEPT = 100;

/** What was typed in this tab, newest first. */
const typed: string[] = [];

interface Props {
  connection: Connection;
  draft: Draft;
  /** Where a message goes. */
  lane: string;
  onSend(mode: Message["mode"]): void;
  onStop(): void;
}

export function Composer({ connection, draft, lane, onSend, onStop }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [offer, setOffer] = useState<Completions & { before: string; selected: number }>();
  const recalled = useRef({ at: -1, unsent: "" });
  const isChild = lane !== MAIN;
  const busy = isChild ? connection.source !== "stored" && !!connection.view.lane(lane).turn : connection.busy;
  const { text, images } = draft;
  const beforeCursor = () => field.current?.value.slice(0, field.current.selectionStart) ?? "";
  const shown = offer?.items.length && offer.before === beforeCursor() && text ? offer : undefined;

  useLayoutEffect(() => {
    const element = field.current as HTMLTextAreaElement;
    element.style.height = "auto";
    element.style.height = `${element.scrollHeight}px`;
  }, [text]);
  useLayoutEffect(() => void (matchMedia("(hover: hover)").matches && field.current?.focus()), []);

  async function suggest() {
    const before = beforeCursor();
    if (!COMPLETABLE.test(before.slice(-1000))) return;
    // Sending says what is wrong, if the session cannot be opened.
    const found = await connection.call<Completions>("complete", { text: before.slice(-1000) }).catch(() => undefined);
    if (found && before === beforeCursor()) setOffer({ ...found, before, selected: 0 });
  }

  function accept(index: number) {
    const element = field.current as HTMLTextAreaElement;
    const { prefix, items, before } = shown as NonNullable<typeof shown>;
    element.setRangeText(`${items[index]?.value} `, before.length - prefix.length, before.length, "end");
    draft.set(element.value);
  }

  function send(mode: Message["mode"]) {
    if (!draft.text.trim() && !draft.images.length) return;
    typed.splice(0, Infinity, draft.text.trim(), ...typed.slice(0, HISTORY_KEPT));
    recalled.current.at = -1;
    setOffer(undefined);
    onSend(mode);
  }

  /** Whether it took the key. */
  function recall(step: number): boolean {
    const { current } = recalled;
    const history = [...new Set([...typed, ...sentIn(connection.view).reverse()])].filter(Boolean);
    if (draft.text !== history[current.at]) Object.assign(current, { at: -1, unsent: draft.text });
    const at = current.at + step;
    const { selectionStart = 0 } = field.current ?? {};
    if (at < -1 || at >= history.length || (current.at < 0 && selectionStart > 0)) return false;
    current.at = at;
    draft.set(history[at] ?? current.unsent);
    return true;
  }

  function onKeyDown(event: KeyboardEvent) {
    const { key, shiftKey, altKey, isComposing } = event;
    if (isComposing || shiftKey || (altKey && key !== "Enter")) return;
    const next = shown && moved(event, shown.selected, shown.items.length);
    if (shown && next !== undefined) setOffer({ ...shown, selected: next });
    else if (shown && key === "Escape") setOffer(undefined);
    else if (shown && (key === "Tab" || key === "Enter")) {
      accept(shown.selected);
      if (key === "Enter" && shown.prefix.startsWith("/")) send("steer");
    } else if (key === "Enter") send(altKey ? "queue" : "steer");
    else if (!(key === "ArrowUp" ? recall(1) : key === "ArrowDown" && recall(-1))) return;
    event.preventDefault();
  }

  /** Whether there were images among the files. */
  function attach(files: FileList | null | undefined): boolean {
    const pictures = [...(files ?? [])].filter(({ type }) => type.startsWith("image/"));
    Promise.all(pictures.map((file) => attachment(file, file.name))).then(
      (added) => added.length && draft.set(draft.text, [...draft.images, ...added]),
    );
    return pictures.length > 0;
  }

  const empty = !text && !images.length;
  const items = shown?.items.map(({ label, description }) => ({ label, detail: description }));
  return (
    <div class="composer">
      {shown && items && <Options id="completions" items={items} selected={shown.selected} onChoose={accept} />}
      <textarea
        ref={field}
        rows={1}
        value={text}
        aria-label="Message"
        aria-controls={shown && "completions"}
        aria-activedescendant={shown && `completions-${shown.selected}`}
        placeholder={
          isChild ? `Message ${lane}` : busy ? "Steer this turn, or queue the next" : "Describe a task, or type / @ !"
        }
        onInput={(event) => {
          draft.set(event.currentTarget.value);
          suggest();
        }}
        onKeyDown={onKeyDown}
        onPaste={(event) => attach(event.clipboardData?.files) && event.preventDefault()}
        onDrop={(event) => attach(event.dataTransfer?.files) && event.preventDefault()}
      />
      <div class="actions">
        <label class="link">
          Add image
          <input
            type="file"
            class="unseen"
            accept="image/*"
            multiple
            onChange={({ currentTarget }) => {
              attach(currentTarget.files);
              currentTarget.value = "";
            }}
          />
        </label>
        {images.map((image, at) => (
          <Button key={at} class="badge" title="Remove" onClick={() => draft.set(text, images.toSpliced(at, 1))}>
            {image.name} ✕
          </Button>
        ))}
        <span class="spacer" />
        {busy && (
          <Button class="button" title={isChild ? undefined : "Esc"} onClick={onStop}>
            Stop
          </Button>
        )}
        {busy && !isChild && (
          <Button class="button" title="Alt+Enter" disabled={empty} onClick={() => send("queue")}>
            Queue
          </Button>
        )}
        <Button class="button primary" title="Enter" disabled={empty} onClick={() => send("steer")}>
          {busy ? "Steer" : "Send"}
        </Button>
      </div>
    </div>
  );
}
