import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../core/errors.ts";
import { counted, oneLine } from "../../../core/text.ts";
import { Button, Problem, Seal } from "../../components/chrome.tsx";
import { formatAge } from "../../view/format.ts";
import type { Listing } from "../protocol.ts";
import { ask } from "./api.ts";
import { useKeys } from "./keys.ts";
import { hrefOf } from "./route.ts";

const REFRESH_MS = 5000;
/** Long enough for a word to be typed, and for an opening session to be served first. */
const PAUSE_MS = 250;
const THEMES = ["system", "light", "dark"];

export const folderName = (path = ""): string => oneLine(path.split("/").at(-1) || path || "unknown");

function useListing(search: string, version: number) {
  const [result, setResult] = useState<{ listing?: Listing; error?: string }>({});
  useEffect(() => {
    let wanted = true;
    const load = () =>
      ask<Listing>(`sessions?${new URLSearchParams({ search })}`).then(
        (listing) => wanted && setResult({ listing }),
        (error) => wanted && setResult((old) => ({ ...old, error: messageOf(error) })),
      );
    const first = setTimeout(load, search || !version ? PAUSE_MS : 0);
    const again = setInterval(() => search || document.hidden || load(), REFRESH_MS);
    return () => {
      wanted = false;
      clearTimeout(first);
      clearInterval(again);
    };
  }, [search, version]);
  return result;
}

export function Sidebar(props: { current?: string; version: number; onSetup(): void; onOpen(): void }) {
  const [search, setSearch] = useState("");
  const { listing, error } = useListing(search.trim(), props.version);
  const field = useRef<HTMLInputElement>(null);
  useKeys({
    "Ctrl+KeyK"() {
      props.onOpen();
      requestAnimationFrame(() => field.current?.select());
    },
  });
  const projects = new Map<string | undefined, Listing["sessions"]>(listing && !search ? [[listing.cwd, []]] : []);
  for (const entry of listing?.sessions ?? [])
    if (!projects.get(entry.cwd)?.push(entry)) projects.set(entry.cwd, [entry]);
  return (
    <aside class="sidebar">
      <header>
        <p class="brand">
          <Seal /> Sworn
        </p>
        <a class="button" href={hrefOf({})}>
          New session
        </a>
      </header>
      <input
        ref={field}
        type="search"
        class="field"
        aria-label="Search sessions"
        placeholder="Search sessions"
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <nav aria-label="Sessions">
        {!listing && <Problem text={error} />}
        {listing && !projects.size && <p class="faint">No session has those words.</p>}
        {[...projects].map(([cwd, sessions]) => (
          <section key={cwd}>
            <h2 class="label" title={cwd}>
              <span class="subject">{folderName(cwd)}</span>
              <a href={hrefOf({ cwd })} aria-label={`New session in ${folderName(cwd)}`}>
                +
              </a>
            </h2>
            {!sessions.length && <p class="faint">No sessions yet.</p>}
            {sessions.map((entry) => (
              <Entry key={entry.id} entry={entry} current={entry.id === props.current} />
            ))}
          </section>
        ))}
      </nav>
      <footer>
        <Button onClick={props.onSetup}>Providers</Button>
        <Notify />
        <Theme />
      </footer>
    </aside>
  );
}

function Entry({ entry, current }: { entry: Listing["sessions"][number]; current: boolean }) {
  const { id, title, modified, turns, source, match } = entry;
  const facts = [formatAge(Date.now() - modified), turns && counted(turns, "turn"), source === "terminal" && source];
  return (
    <a class="entry" href={hrefOf({ session: id })} aria-current={current ? "page" : undefined}>
      <span class="subject">{oneLine(title) || id}</span>
      <small class="subject">
        {source !== "stored" && <i class="dot" title="Open" />}
        {match ?? facts.filter(Boolean).join(" · ")}
      </small>
    </a>
  );
}

function Notify() {
  const [permission, setPermission] = useState(globalThis.Notification?.permission);
  return permission === "default" ? (
    <Button onClick={() => Notification.requestPermission().then(setPermission)}>Notify me</Button>
  ) : null;
}

function Theme() {
  const [theme, setTheme] = useState(localStorage.getItem("theme") ?? "system");
  document.documentElement.dataset.theme = theme;
  useEffect(() => localStorage.setItem("theme", theme), [theme]);
  return <Button onClick={() => setTheme(THEMES[THEMES.indexOf(theme) + 1] ?? "system")}>Theme: {theme}</Button>;
}
