import { useMemo, useState } from "preact/hooks";
import { printable, revealed } from "../../core/text.ts";
import { First } from "./chrome.tsx";
import { highlight } from "./highlight.tsx";

const SHOWN_CHARACTERS = 50_000;
const SHOWN_LINES = 60;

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
        <button type="button" class="more" onClick={() => setAll(true)}>
          Show all {text.length.toLocaleString("en")} characters
        </button>
      )}
    </div>
  );
}

export const Json = ({ value }: { value: unknown }) => <Code text={JSON.stringify(value, null, 2)} language="json" />;

interface Row {
  kind: "add" | "del" | "same" | "hunk";
  text: string;
  old?: number;
  now?: number;
}

/** The rows of one file's unified diff. Of its heading, only what says more than the name is kept. */
export function rowsOf(diff: string): Row[] {
  const rows: Row[] = [];
  let [old, now, begun] = [0, 0, false];
  for (const line of diff.replace(/\n$/, "").split(/\r?\n/)) {
    const hunk = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
    const text = line.slice(1);
    if (hunk) {
      if (begun) rows.push({ kind: "hunk", text: "⋯" });
      [old, now, begun] = [Number(hunk[1]), Number(hunk[2]), true];
    } else if (begun && line[0] === "+") rows.push({ kind: "add", text, now: now++ });
    else if (begun && line[0] === "-") rows.push({ kind: "del", text, old: old++ });
    else if (begun && line[0] === " ") rows.push({ kind: "same", text, old: old++, now: now++ });
    else if (begun || !/^(diff|---|\+\+\+|$)/.test(line)) rows.push({ kind: "hunk", text: line });
  }
  return rows;
}

export const Tally = ({ rows }: { rows: Row[] }) => (
  <span class="tally">
    <span class="good">+{rows.filter(({ kind }) => kind === "add").length}</span>{" "}
    <span class="bad">−{rows.filter(({ kind }) => kind === "del").length}</span>
  </span>
);

const SIGNS = { add: "+", del: "−", same: "", hunk: "" };

export function Diff({ rows, path }: { rows: Row[]; path: string }) {
  const language = path.split(".").at(-1);
  return (
    <div class="diff">
      <First items={rows} size={SHOWN_LINES}>
        {({ kind, text, old, now }, at) => (
          <div key={at} class={`line ${kind}`}>
            <i>{old}</i>
            <i>{now}</i>
            <b>{SIGNS[kind]}</b>
            <code>{highlight(revealed(text), kind === "hunk" ? "" : language)}</code>
          </div>
        )}
      </First>
    </div>
  );
}
