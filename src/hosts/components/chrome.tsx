// The small parts that every screen is made of.
import { type ButtonHTMLAttributes, type ComponentChildren as Children, createContext } from "preact";
import { useEffect, useErrorBoundary, useMemo, useState } from "preact/hooks";
import { messageOf } from "../../core/errors.ts";
import type { ReadBlob } from "../../rules/changes.ts";

/** What the components need from the page around them. */
export interface Surroundings {
  readBlob: ReadBlob;
  showLane(lane: string): void;
  showChanges(turn?: number): void;
  /** Whether results and thinking start open. */
  expanded?: boolean;
  thinking?: boolean;
}

export const Around = createContext({} as Surroundings);

/** Both fields are undefined until the job for these inputs ends. */
export function useAsync<T>(job: () => Promise<T>, inputs: unknown[]): { value?: T; error?: string } {
  // Each set of inputs has a result of its own, so an old one is never shown beside new inputs.
  const result = useMemo((): { value?: T; error?: string } => ({}), inputs);
  const [, setSettled] = useState(0);
  useEffect(() => {
    job()
      .then(
        (value) => Object.assign(result, { value }),
        (error) => Object.assign(result, { error: messageOf(error) }),
      )
      .then(() => setSettled((count) => count + 1));
  }, [result]);
  return result;
}

export function download(name: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** It looks like a link, unless it is given a class. */
export const Button = (props: ButtonHTMLAttributes<HTMLButtonElement>) => (
  <button type="button" class="link" {...props} />
);

/** A bar. `from` and `size` are shares of the whole. */
export const Track = ({ from = 0, size, class: hue = "" }: { from?: number; size: number; class?: string }) => (
  <span class={`track ${hue}`}>
    <i style={{ left: `${100 * from}%`, width: `${100 * size}%` }} />
  </span>
);

export const Seal = () => (
  <svg class="seal" viewBox="0 0 32 32" aria-hidden="true">
    <circle cx="16" cy="16" r="13.5" class="seal-edge" />
    <circle cx="16" cy="16" r="10" class="seal-ring" />
    <path d="m11.5 16.3 3.2 3.2 6-6.6" class="seal-mark" />
  </svg>
);

export function Tabs<T extends string>(props: { names: readonly T[]; current: T; onChoose(name: NoInfer<T>): void }) {
  return (
    <nav class="tabs" aria-label="Views">
      {props.names.map((name) => (
        <button
          key={name}
          type="button"
          aria-current={name === props.current ? "page" : undefined}
          onClick={() => props.onChoose(name)}
        >
          {name[0]?.toUpperCase() + name.slice(1)}
        </button>
      ))}
    </nav>
  );
}

/** What is inside is built only while it is open. */
export function Fold(props: { summary: Children; open?: boolean; class?: string; children: Children }) {
  const [chosen, setChosen] = useState<boolean>();
  useEffect(() => setChosen(undefined), [props.open]);
  const open = chosen ?? props.open ?? false;
  return (
    <div class={`fold ${props.class ?? ""}`}>
      <button type="button" class="fold-head" aria-expanded={open} onClick={() => setChosen(!open)}>
        {props.summary}
      </button>
      {open && <div class="fold-body">{props.children}</div>}
    </div>
  );
}

type ListProps<T> = { items: readonly T[]; size: number; children(item: T, at: number): Children };

/** The end of a long list, and more on request, so that the page's size does not follow the session's. */
export function Latest<T>(props: ListProps<T>) {
  const { items, size } = props;
  const [asked, setAsked] = useState(Infinity);
  // The start moves in rare steps, and not at all once more was asked for, so that it does not slip from under a reader.
  const from = Math.min(asked, Math.max(0, Math.floor(items.length / size) - 1) * size);
  return (
    <>
      {from > 0 && (
        <Button class="more" onClick={() => setAsked(Math.max(0, from - 2 * (items.length - from)))}>
          Show earlier ({from.toLocaleString("en")} more)
        </Button>
      )}
      {items.slice(from).map(props.children)}
    </>
  );
}

/** The start of a long list, and more on request. */
export function First<T>(props: ListProps<T>) {
  const [shown, setShown] = useState(props.size);
  const left = props.items.length - shown;
  return (
    <>
      {props.items.slice(0, shown).map(props.children)}
      {left > 0 && (
        <Button class="more" onClick={() => setShown(shown * 4)}>
          Show more ({left.toLocaleString("en")} left)
        </Button>
      )}
    </>
  );
}

export const Problem = ({ text }: { text?: string }) =>
  text ? (
    <p class="banner bad" role="alert">
      {text}
    </p>
  ) : null;

export const Empty = ({ title, children }: { title: string; children?: Children }) => (
  <div class="empty">
    <h2>{title}</h2>
    {children}
  </div>
);

/** A plugin's events may have any shape, and one that cannot be drawn must not take the page with it. */
export function Contained({ children }: { children: Children }) {
  const [error] = useErrorBoundary();
  return error ? <Problem text={`This part of the record cannot be shown: ${messageOf(error)}`} /> : children;
}
