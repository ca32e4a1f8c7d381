// The editor, with its pastes, images and completions.
import type { AutocompleteProvider } from "@earendil-works/pi-tui/dist/autocomplete.js";
import { Editor } from "@earendil-works/pi-tui/dist/components/editor.js";
import { matchesKey } from "@earendil-works/pi-tui/dist/keys.js";
import type { TUI } from "@earendil-works/pi-tui/dist/tui.js";
import { printable } from "../../core/text.ts";
import type { Completions, Input } from "../view/live.ts";
import { PASTE_END, PASTE_START } from "./keyboard.ts";
import { accent, dim, framed, yellow } from "./style.ts";

/** The editor would turn a tab into spaces, which breaks a Makefile. This stands in for it until the message is sent. */
const TAB = "␉";
const IMAGE_PATH = /^(['"]?)((?:\/|~\/)[^\n"]*\.(?:png|jpe?g|gif|webp))\1\s*$/i;
/**
 * The editor lays out all its text at each key, and on Node 20 a line takes memory by the square of its length. More
 * than this is only ever held as a collapsed paste.
 */
export const fitsEditor = (text: string): boolean =>
  text.length <= 20_000 && text.split("\n").every((line) => line.length <= 5_000);
const BORDER = "\x00";
const THEME = {
  borderColor: (text: string) => BORDER + text,
  selectList: { selectedPrefix: accent, selectedText: accent, description: dim, scrollInfo: dim, noMatch: dim },
};

const editable = (text: string) => printable(text.replace(/\r\n?/g, "\n")).replaceAll("\t", TAB);

export class Composer {
  private readonly editor: Editor;
  private readonly images: string[] = [];
  /** The text that the completions on show are for. */
  private completed = "";
  hasHistory = false;

  constructor(
    host: { terminal: { rows: number }; requestRender(): void },
    complete: (text: string) => Promise<Completions>,
    onSubmit: (input: Input) => void,
  ) {
    // These two members are all that the editor uses of the library's own screen.
    this.editor = new Editor(host as TUI, THEME, { autocompleteMaxVisible: 8 });
    this.editor.focused = true;
    this.editor.onSubmit = (text) => text && onSubmit(this.inputOf(text));
    this.editor.setAutocompleteProvider(this.provider(complete));
  }

  get empty(): boolean {
    return this.editor.getText() === "";
  }

  get completing(): boolean {
    return this.editor.isShowingAutocomplete();
  }

  get text(): string {
    return this.editor.getExpandedText().replaceAll(TAB, "\t");
  }

  set text(text: string) {
    const long = !fitsEditor(text);
    this.editor.setText(long ? "" : editable(text));
    if (long) this.paste(text);
  }

  key(sequence: string): void {
    // Enter comes here only if the user has given `send` another key.
    if (matchesKey(sequence, "enter")) this.newLine();
    else this.editor.handleInput(sequence);
  }

  send(): void {
    // Completions arrive late, so the chosen one may be for fewer letters than have been typed since.
    if (this.completing && this.editor.getText() !== this.completed) this.dismiss();
    this.editor.handleInput("\r");
  }

  /** Closes the list of completions. */
  dismiss(): void {
    this.key("\x1b");
  }

  newLine(): void {
    this.editor.insertTextAtCursor("\n");
  }

  paste(text: string): void {
    // A terminal pastes the path of a file that is dropped on it.
    const image = IMAGE_PATH.exec(text)?.[2]?.replace(/\\(.)/g, "$1");
    this.key(PASTE_START + editable(image ? `@"${image}" ` : text) + PASTE_END);
  }

  /** The image is sent only if its label is still in the text. */
  label(image: string): string {
    return `[image ${this.images.push(image)}]`;
  }

  remember(text: string): void {
    this.hasHistory = true;
    if (fitsEditor(text)) this.editor.addToHistory(editable(text));
  }

  /** Empties the editor, and returns what it held. */
  take(): Input | undefined {
    const text = this.editor.getExpandedText().trim();
    this.text = "";
    return text ? this.inputOf(text) : undefined;
  }

  /** Puts text back, before anything that has been typed since. */
  restore(text: string, images: string[] = []): void {
    // A message from another screen has no labels, or has those of another editor.
    const labels = images.map((image) => this.label(image));
    const labelled = text.replace(/\[image \d+\]/g, (old) => labels.shift() ?? old);
    this.text = [[labelled, ...labels].join(" "), this.text].filter(Boolean).join("\n\n");
  }

  render(width: number, placeholder: string, mode: string): string[] {
    const [top = "", ...rest] = this.editor.render(Math.max(4, width - 6));
    const end = rest.findIndex((line) => line.startsWith(BORDER));
    const shell = this.editor.getText().startsWith("!");
    const lines = rest.slice(0, end).map((line, at) => (at ? "  " : (shell ? yellow : accent)("› ")) + line);
    if (this.empty) lines[0] = `${lines[0]?.trimEnd()}${dim(placeholder)}`;
    const scrolled = (border = "") => dim(/[↑↓] \d+ more/.exec(border)?.[0] ?? "");
    const title = shell ? yellow("shell") : scrolled(top) || mode;
    const box = framed(lines, width, shell ? yellow : dim, title, scrolled(rest[end]));
    return [...box, ...rest.slice(end + 1).map((line) => `  ${line}`)];
  }

  private inputOf(written: string): Input {
    this.remember(written);
    const text = written.replaceAll(TAB, "\t");
    const images = this.images.filter((_, at) => text.includes(`[image ${at + 1}]`));
    return { text, images };
  }

  private provider(complete: (text: string) => Promise<Completions>): AutocompleteProvider {
    return {
      getSuggestions: async (lines, line, column) => {
        const text = lines.join("\n");
        const found = await complete([...lines.slice(0, line), lines[line]?.slice(0, column)].join("\n"));
        this.completed = text;
        return found;
      },
      applyCompletion(lines, cursorLine, column, { value }, prefix) {
        const line = lines[cursorLine] ?? "";
        const head = `${line.slice(0, column - prefix.length)}${value} `;
        return { lines: lines.with(cursorLine, head + line.slice(column)), cursorLine, cursorCol: head.length };
      },
    };
  }
}
