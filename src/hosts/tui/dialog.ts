// What stands in for the editor while the user chooses or answers: a list, a line of text, or both.
import { Input } from "@earendil-works/pi-tui/dist/components/input.js";
import { matchesKey } from "@earendil-works/pi-tui/dist/keys.js";
import { CURSOR_MARKER } from "@earendil-works/pi-tui/dist/tui.js";
import { SwornError } from "../../core/errors.ts";
import { oneLine, printable } from "../../core/text.ts";
import { currentOf, matching } from "../view/input.ts";
import type { Choice } from "../view/live.ts";
import { fitsEditor } from "./composer.ts";
import { PASTE_END, PASTE_START } from "./keyboard.ts";
import { accent, bold, clip, dim, framed, green, padded, plain, widthOf, yellow } from "./style.ts";

type Item = Omit<Choice, "line">;

export interface DialogSpec<T extends Item = Item> {
  title: string;
  /** Styled lines above the choices. */
  body?(width: number): string[];
  choices?: T[];
  /** What typing does: it filters the choices by default, and otherwise is an answer of its own. */
  typing?: "text" | "secret";
  placeholder?: string;
  urgent?: boolean;
}

export interface Chosen<T> {
  choice?: T;
  text: string;
}

const MOST_ROWS = 12;
/** The frame, the line for typing, and the gaps around them. */
export const DIALOG_CHROME = 7;

export class Dialog<T extends Item = Item> {
  private readonly input = new Input();
  private shown: T[];
  private selected: number;

  constructor(
    private readonly spec: DialogSpec<T>,
    private readonly onEnd: (chosen: Chosen<T> | undefined) => void,
  ) {
    this.input.focused = true;
    this.shown = spec.choices ?? [];
    this.selected = currentOf(this.shown);
  }

  key(sequence: string): void {
    const { length } = this.shown;
    const text = this.input.getValue().trim();
    const choice = this.answering ? undefined : this.shown[this.selected];
    if (matchesKey(sequence, "escape") || matchesKey(sequence, "ctrl+c")) this.onEnd(undefined);
    else if (matchesKey(sequence, "enter")) {
      if (choice || this.spec.typing) this.onEnd({ choice, text });
    } else if (matchesKey(sequence, "up")) this.selected = (this.selected + length - 1) % length || 0;
    else if (matchesKey(sequence, "down")) this.selected = (this.selected + 1) % length || 0;
    else if (matchesKey(sequence, "pageUp")) this.selected = Math.max(0, this.selected - MOST_ROWS);
    else if (matchesKey(sequence, "pageDown")) this.selected = Math.min(length - 1, this.selected + MOST_ROWS);
    else {
      this.input.handleInput(sequence);
      if (!this.spec.typing && this.input.getValue().trim() !== text) this.filter();
    }
  }

  paste(text: string): void {
    const line = printable(text.trim().replace(/\s+/g, " "));
    if (!fitsEditor(line)) throw new SwornError("limit", "That is too long for this line. Send it as a message.");
    this.key(PASTE_START + line + PASTE_END);
  }

  render(width: number, height: number): string[] {
    const { title, body, choices, typing, urgent } = this.spec;
    const inner = width - 4;
    const above = body?.(inner) ?? [];
    const rows = Math.max(1, Math.min(MOST_ROWS, height - DIALOG_CHROME - above.length));
    const first = Math.max(0, Math.min(this.selected - Math.floor(rows / 2), this.shown.length - rows));
    const list = this.list(first, rows, inner);
    const lines = [
      ...above,
      ...(above.length ? [""] : []),
      ...(typing ? [...list, this.line(inner)] : [this.line(inner), "", ...list]),
    ];
    const place = this.shown.length > rows ? `${this.selected + 1}/${this.shown.length} · ` : "";
    const hint = `${place}${choices?.length ? "↑↓ move · " : ""}enter accepts · esc ${urgent ? "declines" : "goes back"}`;
    const spaced = height > 16 ? ["", ...lines, ""] : lines;
    return framed(spaced, width, urgent ? yellow : accent, bold(oneLine(title)), dim(hint));
  }

  /** Typed words take the place of a choice, so that stray typing never approves anything. */
  private get answering(): boolean {
    return this.spec.typing !== undefined && this.input.getValue().trim() !== "";
  }

  private filter(): void {
    this.shown = matching(this.spec.choices ?? [], this.input.getValue());
    this.selected = 0;
  }

  private line(width: number): string {
    const { typing, placeholder = "Type to search" } = this.spec;
    const value = this.input.getValue();
    const mark = this.answering ? accent("❯ ") : "  ";
    const cursor = `${CURSOR_MARKER}\x1b[7m \x1b[27m`;
    if (!value) return mark + cursor + dim(placeholder);
    if (typing === "secret") return mark + "•".repeat(Math.min(value.length, width - 4)) + cursor;
    return mark + this.input.render(width)[0]?.slice("> ".length);
  }

  private list(first: number, rows: number, width: number): string[] {
    if (!this.shown.length) return this.spec.typing ? [] : [dim("  Nothing matches.")];
    const page = this.shown.slice(first, first + rows).map(({ label, detail = "", depth = 0, current }) => ({
      label: dim("│ ".repeat(Math.min(depth, 8))) + label.match(/^ */)?.[0] + oneLine(label, width),
      detail: [dim(oneLine(detail, width)), current ? green("current") : ""].filter(Boolean).join(dim(" · ")),
    }));
    const widest = (key: "label" | "detail") => Math.max(...page.map((item) => widthOf(item[key])));
    const column = Math.min(widest("label"), Math.max(Math.floor(width / 2), width - widest("detail") - 4));
    return page.map(({ label, detail }, at) => {
      const chosen = first + at === this.selected && !this.answering;
      const text = detail ? padded(label, column) : clip(label, width - 2);
      return `${chosen ? accent("❯ ") : "  "}${(chosen ? accent : plain)(text)}${detail && `  ${detail}`}`;
    });
  }
}

/** Shows a dialog. Undefined means that the user left it. */
export type Ask = <T extends Item>(spec: DialogSpec<T>) => Promise<Chosen<T> | undefined>;
