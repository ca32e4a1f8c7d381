// The small parts that every screen is made of.
import { type ComponentChildren, createContext } from "preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import type { ReadBlob } from "../../core/changes.ts";
import { messageOf } from "../../core/errors.ts";

/** What the components need from the page around them. */
export interface Surroundings {
  readBlob: ReadBlob;
  showLane(lane: string): void;
  showChanges(): void;
  /** Whether results and thinking start open. */
  expanded?: boolean;
  thinking?: boolean;
}

export const Around = createContext({} as Surroundings);

/** Both fields are undefined until the job for these inputs ends. */
export function useAsync<T>(job: () => Promise<T>, inputs: unknown[]): { value?: T; error?: string } {
  const [result, setResult] = useState<{ value?: T; error?: string }>({});
  useEffect(() => {
    let wanted = true;
    setResult({});
    job().then(
      (value) => wanted && setResult({ value }),
      (error) => wanted && setResult({ error: messageOf(error) }),
    );
    return () => {
      wanted = false;
    };
  }, inputs);
  return result;
}

export function download(name: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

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
export function Fold(props: {
  summary: ComponentChildren;
  open?: boolean;
  class?: string;
  children: ComponentChildren;
}) {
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

/** The end of a long list, and more on request, so that the page's size does not follow the session's. */
export function Latest<T>(props: { items: readonly T[]; size: number; children(item: T): ComponentChildren }) {
  const { items, size } = props;
  const [shown, setShown] = useState(size);
  const from = Math.max(0, items.length - shown);
  return (
    <>
      {from > 0 && (
        <button type="button" class="more" onClick={() => setShown(shown * 3)}>
          Show earlier ({from.toLocaleString("en")} more)
        </button>
      )}
      {items.slice(from).map((item) => props.children(item))}
    </>
  );
}

export const Problem = ({ text }: { text?: string }) =>
  text ? (
    <p class="banner bad" role="alert">
      {text}
    </p>
  ) : null;

export const Empty = ({ title, children }: { title: string; children?: ComponentChildren }) => (
  <div class="empty">
    <h2>{title}</h2>
    {children}
  </div>
);

/** A plugin's events may have any shape, and one that cannot be drawn must not take the page with it. */
export function Contained({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary();
  return error ? <Problem text={`This part of the record cannot be shown: ${messageOf(error)}`} /> : children;
}
