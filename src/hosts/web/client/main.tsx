import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Problem, useAsync } from "../../components/chrome.tsx";
import { ask } from "./api.ts";
import { hrefOf, useRoute } from "./route.ts";
import { Session } from "./session.tsx";
import { Setup } from "./setup.tsx";
import { Sidebar } from "./sidebar.tsx";

function App() {
  const { session, tab, turn, cwd } = useRoute();
  const [menu, setMenu] = useState(false);
  const [setup, setSetup] = useState(false);
  /** Rises when the list of sessions, or the settings, may have changed. */
  const [listed, setListed] = useState(0);
  const [saved, setSaved] = useState<{ model: string }>();
  useEffect(() => setMenu(false), [session, cwd, setup]);
  return (
    <div class={`app ${menu ? "menu-open" : ""}`}>
      <Sidebar current={session} version={listed} onSetup={() => setSetup(true)} onOpen={() => setMenu(true)} />
      <button type="button" class="menu" aria-label="Sessions" aria-expanded={menu} onClick={() => setMenu(!menu)}>
        {menu ? "✕" : "☰"}
      </button>
      {session ? (
        <Session
          key={session}
          id={session}
          tab={tab}
          turn={turn}
          saved={saved}
          onSetup={() => setSetup(true)}
          onRest={() => setListed((n) => n + 1)}
        />
      ) : (
        <Starting key={cwd} cwd={cwd} />
      )}
      {setup && <Setup onClose={() => setSetup(false)} onSaved={setSaved} />}
    </div>
  );
}

/** A session is stored from its first message on, so starting one leaves nothing behind. */
function Starting({ cwd }: { cwd?: string }) {
  const { value, error } = useAsync(() => ask<{ id: string }>("sessions", { cwd }), []);
  useEffect(() => value && location.replace(hrefOf({ session: value.id })), [value]);
  return (
    <main class="column">
      <Problem text={error} />
    </main>
  );
}

render(<App />, document.getElementById("root") as HTMLElement);
