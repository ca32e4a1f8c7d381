import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { oneLine } from "../../../core/text.ts";
import { Button } from "../../components/chrome.tsx";
import { type Choice, type CommandInfo, currentOf, helpRow, matching, PREFIXES } from "../../view/index.ts";
import { KEYS } from "./keys.ts";

const CHOICES_SHOWN = 200;

export function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const [element, before] = [dialog.current, document.activeElement as HTMLElement | null];
    element?.showModal();
    element?.querySelector("input")?.focus();
    return () => {
      element?.close();
      before?.focus();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-label={title}
      onCancel={onClose}
      onPointerDown={({ target }) => target === dialog.current && onClose()}
    >
      <div>
        <header class="section-head">
          <h2>{title}</h2>
          <Button onClick={onClose}>Close</Button>
        </header>
        {children}
      </div>
    </dialog>
  );
}

interface OptionsProps {
  id: string;
  items: readonly Omit<Choice, "line">[];
  selected: number;
  onChoose(index: number): void;
}

/** A list that a text field steers, so the focus never leaves the field. */
export function Options({ id, items, selected, onChoose }: OptionsProps) {
  useLayoutEffect(() => {
    document.getElementById(`${id}-${selected}`)?.scrollIntoView({ block: "nearest" });
  }, [selected, items.length]);
  const from = Math.max(0, selected - CHOICES_SHOWN);
  return (
    <div class="options" id={id} role="listbox">
      {items.slice(from, selected + CHOICES_SHOWN).map(({ label, detail, current, depth = 0 }, offset) => (
        <Button
          key={from + offset}
          id={`${id}-${from + offset}`}
          role="option"
          tabIndex={-1}
          aria-selected={from + offset === selected}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => onChoose(from + offset)}
        >
          <span
            class={`subject ${depth ? "branched" : ""} ${label[0] === " " ? "under" : ""}`}
            style={{ marginLeft: `${Math.min(depth, 8)}em` }}
          >
            {oneLine(label, 200)}
          </span>
          {current && <span class="badge">current</span>}
          <small class="subject">{oneLine(detail ?? "")}</small>
        </Button>
      ))}
    </div>
  );
}

/** Where an arrow key moves the selection, if the key is one. */
export function moved({ key }: KeyboardEvent, selected: number, count: number): number | undefined {
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  return step && count ? (selected + step + count) % count : undefined;
}

export function Picker(props: { title: string; choices: Choice[]; onChoose(line: string): void; onClose(): void }) {
  const [query, setQuery] = useState("");
  const [selected, setSelected] = useState(currentOf(props.choices));
  const items = matching(props.choices, query);
  const choose = (index: number) => items[index] && props.onChoose(items[index].line);
  return (
    <Dialog title={props.title} onClose={props.onClose}>
      <input
        class="field"
        role="combobox"
        aria-expanded
        aria-controls="choices"
        aria-activedescendant={`choices-${selected}`}
        aria-label="Filter"
        placeholder="Type to filter"
        onInput={(event) => {
          setQuery(event.currentTarget.value);
          setSelected(0);
        }}
        onKeyDown={(event) => {
          const next = moved(event, selected, items.length);
          if (next === undefined && (event.key !== "Enter" || event.isComposing)) return;
          event.preventDefault();
          if (next === undefined) choose(selected);
          else setSelected(next);
        }}
      />
      <Options id="choices" items={items} selected={selected} onChoose={choose} />
      {!items.length && <p class="faint">Nothing matches.</p>}
    </Dialog>
  );
}

export function Help({ commands, onClose }: { commands: CommandInfo[]; onClose(): void }) {
  return (
    <Dialog title="Keys and commands" onClose={onClose}>
      <dl class="help">
        {[...KEYS, ...PREFIXES, ...commands.map(helpRow)].map(([name, description]) => [
          <dt key={name}>{name}</dt>,
          <dd key={`${name} does`}>{description}</dd>,
        ])}
      </dl>
    </Dialog>
  );
}
