import { useMemo, useState } from "preact/hooks";
import { printable, revealed } from "../../core/text.ts";
import { countOf, type DiffRow } from "../view/diff.ts";
import { LANGUAGES, loadGrammar, scoped } from "../view/highlight.ts";
import { Button, First } from "./chrome.tsx";

const SHOWN_CHARACTERS = 50_000;
const SHOWN_LINES = 60;
/** Some grammars take quadratic time. */
const LONGEST_HIGHLIGHTED = 20_000;

// The page is one file, so these are ready before anything is drawn.
for (const language of LANGUAGES) void loadGrammar(language);

function highlight(code: string, language = "") {
  if (code.length > LONGEST_HIGHLIGHTED) return code;
  return scoped(code, language).map(({ text, tone }) => (tone ? <span class={`is-${tone}`}>{text}</span> : text));
}

export function Code({ text, language }: { text: string; language?: string }) {
  const [all, setAll] = useState(false);
  const [copied, setCopied] = useState(false);
  const shown = all ? text : text.slice(0, SHOWN_CHARACTERS);
  const nodes = useMemo(() => highlight(printable(shown), language), [shown, language]);
  const copy = () => navigator.clipboard.writeText(printable(text)).then(() => setCopied(true));
  return (
    <div class="code">
      <pre>{nodes}</pre>
      <button type="button" class="copy" onClick={copy} onBlur={() => setCopied(false)}>
        {copied ? "Copied" : "Copy"}
      </button>
      {shown.length < text.length && (
        <Button class="more" onClick={() => setAll(true)}>
          Show all {text.length.toLocaleString("en")} characters
        </Button>
      )}
    </div>
  );
}

export const Json = ({ value }: { value: unknown }) => <Code text={JSON.stringify(value, null, 2)} language="json" />;

export const Tally = ({ rows }: { rows: DiffRow[] }) => (
  <span class="tally">
    <span class="good">+{countOf(rows, "add")}</span> <span class="bad">−{countOf(rows, "del")}</span>
  </span>
);

const SIGNS: Partial<Record<DiffRow["kind"], string>> = { add: "+", del: "−", same: "" };

export function Diff({ rows, path }: { rows: DiffRow[]; path: string }) {
  const language = path.split(".").at(-1);
  return (
    <div class="diff">
      <First items={rows.filter(({ kind }) => kind !== "file")} size={SHOWN_LINES}>
        {({ kind, text, old, now }, at) => (
          <div key={at} class={`line ${kind}`}>
            <i>{old}</i>
            <i>{now}</i>
            <b>{SIGNS[kind]}</b>
            <code>{highlight(revealed(text), kind in SIGNS ? language : "")}</code>
          </div>
        )}
      </First>
    </div>
  );
}
