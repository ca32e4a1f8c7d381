// Turns what the terminal sends into keys and pastes.
import { isKeyRelease } from "@earendil-works/pi-tui/dist/keys.js";

export const PASTE_START = "\x1b[200~";
export const PASTE_END = "\x1b[201~";
const FOCUS: Record<string, boolean> = { "\x1b[I": true, "\x1b[O": false };
/** Longer than the gap between the pieces of one paste, and shorter than that between two keys. */
const BURST_GAP_MS = 25;
/** Nobody types this much between two reads. */
const BURST_LENGTH = 256;

export interface KeyboardListener {
  key(sequence: string): void;
  paste(text: string): void;
  focus(focused: boolean): void;
}

const isText = (sequence: string) => /^[^\p{Cc}]$|^[\r\n\t]$/u.test(sequence);

/** Without brackets, a paste shows itself by text that follows a line end in the same read. */
export function keyboard(listener: KeyboardListener): (sequence: string) => void {
  const read: string[] = [];
  let burst: { text: string; timer: NodeJS.Timeout } | undefined;

  function endBurst() {
    if (!burst) return;
    const { text, timer } = burst;
    burst = undefined;
    clearTimeout(timer);
    listener.paste(text);
  }

  function dispatch(sequence: string) {
    const focused = FOCUS[sequence];
    if (sequence.startsWith(PASTE_START)) listener.paste(sequence.slice(PASTE_START.length, -PASTE_END.length));
    else if (focused !== undefined) listener.focus(focused);
    else if (sequence === "\x1b\x1b") for (const key of sequence) listener.key(key);
    else if (!isKeyRelease(sequence)) listener.key(sequence);
  }

  function flush() {
    const sequences = read.splice(0);
    const text = sequences.join("");
    if (sequences.every(isText) && (burst || text.length >= BURST_LENGTH || /[\r\n][^\r\n]/.test(text))) {
      burst ??= { text: "", timer: setTimeout(endBurst, BURST_GAP_MS) };
      burst.text += text;
      burst.timer.refresh();
      return;
    }
    endBurst();
    for (const sequence of sequences) dispatch(sequence);
  }

  return (sequence) => {
    // The library hands over the halves of an emoji one at a time.
    if (/^[\udc00-\udfff]$/.test(sequence) && read.length) read[read.length - 1] += sequence;
    else if (read.push(sequence) === 1) queueMicrotask(flush);
  };
}
