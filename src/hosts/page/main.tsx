// The page that `sworn export --out FILE.html` writes. It holds a bundle and this code, and no verdict.

import { render } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { messageOf } from "../../core/errors.ts";
import { MAIN } from "../../core/events.ts";
import { counted } from "../../core/text.ts";
import { asText } from "../../verify/describe.ts";
import { parseTrust, type Trust } from "../../verify/index.ts";
import { Transcript } from "../components/blocks.tsx";
import { Changes } from "../components/changes.tsx";
import { Around, Contained, download, Problem, Seal, Tabs, useAsync } from "../components/chrome.tsx";
import { Lanes, titleOf } from "../components/session.tsx";
import { Timeline } from "../components/timeline.tsx";
import { Usage } from "../components/usage.tsx";
import { Outcome, Verdicts } from "../components/verdicts.tsx";
import { footerOf } from "../view/index.ts";
import { decoded, embeddedIn } from "./embed.ts";
import { type Examined, examine, primitives } from "./examine.ts";

const TABS = ["verdicts", "transcript", "timeline", "changes", "usage"] as const;

interface Given<T> {
  name: string;
  value: T;
}

function Page({ embedded }: { embedded?: Given<Uint8Array> }) {
  const [bundle, setBundle] = useState(embedded);
  const [trust, setTrust] = useState<Given<Trust>>();
  const [refusal, setRefusal] = useState<string>();
  const { value: examined, error } = useAsync(
    async () => bundle && examine(bundle.value, trust?.value),
    [bundle, trust],
  );

  /** Only a file that the reader gives as a trust file is ever one: a bundle or a page cannot pass for it. */
  async function take(files: FileList | null | undefined, as?: "trust" | "bundle") {
    setRefusal(undefined);
    for (const file of [...(files ?? [])]) {
      const { name } = file;
      try {
        const start = await file.slice(0, 100).text();
        const evidence = /^\s*(sworn\/|\{"header"|c2sp\.org|<)/.test(start) || /\.(sworn|jsonl|html?)$/i.test(name);
        if (as ? as === "bundle" : evidence) setBundle({ name, value: await bundleIn(file, start) });
        else setTrust({ name, value: parseTrust(primitives, await file.text(), `The trust file ${name}`) });
      } catch (cause) {
        setRefusal(messageOf(cause));
      }
    }
  }
  useEffect(() => {
    addEventListener("dragover", (event) => event.preventDefault());
    addEventListener("drop", (event) => {
      event.preventDefault();
      take(event.dataTransfer?.files);
    });
  }, []);

  const slot = (as: "trust" | "bundle", title: string, given: Given<unknown> | undefined, hint: string) => (
    <label class={`slot ${given ? "filled" : ""}`}>
      <span class="label">{title}</span>
      <b>{given?.name ?? "Drop it here, or choose a file"}</b>
      <small>{hint}</small>
      <input
        type="file"
        class="unseen"
        aria-label={title}
        onChange={({ currentTarget }) => take(currentTarget.files, as)}
      />
    </label>
  );
  return (
    <main class="sheet">
      <p class="brand">
        <Seal /> Sworn <span class="faint">session record</span>
      </p>
      <Contained key={examined}>
        <Masthead examined={examined} />
      </Contained>
      <div class="slots">
        {slot("bundle", "Record", bundle, "To check another, drop its bundle or page.")}
        {slot("trust", "Your trust file", trust, "The keys that you accept. Nothing leaves this browser.")}
      </div>
      <p class="banner warning">
        <b>A page from the audited party is not itself to be trusted.</b> It could have been edited to show anything. To
        rely on a verdict, drop this file on a page from your own copy of Sworn, or{" "}
        {bundle ? (
          <button type="button" class="link" onClick={() => download("session.sworn", bundle.value as BlobPart)}>
            save the bundle
          </button>
        ) : (
          "get the bundle"
        )}{" "}
        and run <code>sworn verify</code> on it.
      </p>
      <Problem text={refusal ?? error} />
      {examined ? (
        <Record examined={examined} trust={trust?.name} />
      ) : (
        bundle && !error && <Outcome tone="open" title="Checking the record…" />
      )}
    </main>
  );
}

async function bundleIn(file: File, start: string): Promise<Uint8Array> {
  if (!start.trimStart().startsWith("<")) return new Uint8Array(await file.arrayBuffer());
  const base64 = embeddedIn(await file.text());
  if (!base64) throw new Error(`${file.name} is a page that holds no bundle.`);
  return decoded(base64);
}

function Masthead({ examined }: { examined?: Examined }) {
  const state = examined?.view.state;
  const [first] = state?.events ?? [];
  if (!state || !first) return <h1>Check a session</h1>;
  const { model, cost } = footerOf(state);
  const facts = [
    state.session?.id,
    new Date(first.time).toLocaleString(),
    model,
    counted(state.events.length, "event"),
    cost,
  ];
  return (
    <>
      <h1>{titleOf(state)}</h1>
      <p class="faint">{asText(facts.filter(Boolean).join(" · "))}</p>
    </>
  );
}

function Record({ examined, trust }: { examined: Examined; trust?: string }) {
  const { report, view, keys, readBlob } = examined;
  const [tab, setTab] = useState<(typeof TABS)[number]>("verdicts");
  const [lane, showLane] = useState(MAIN);
  const [turn, setTurn] = useState<number>();
  function showChanges(only?: number) {
    setTurn(only);
    setTab("changes");
  }
  const around = useMemo(() => ({ readBlob, showLane, showChanges }), [readBlob]);
  const { status, cause, event } = report.claims.integrity;
  const failed = trust ? !report.ok : status === "failed";
  return (
    <Around.Provider value={around}>
      <Tabs names={TABS} current={tab} onChoose={setTab} />
      {tab !== "verdicts" && failed && <Problem text="This record did not verify. Do not rely on what follows." />}
      {tab !== "verdicts" && !failed && !trust && <p class="faint">Not checked against a trust file yet.</p>}
      <Contained key={tab}>
        {tab === "verdicts" && trust && (
          <Verdicts report={report} basis={`Checked in this browser, against your trust file (${trust}).`} />
        )}
        {tab === "verdicts" && !trust && (
          <Outcome
            tone={failed ? "bad" : "open"}
            title={failed ? "This record does not hold." : "Not verified yet. Add your trust file."}
          >
            <p>
              {failed
                ? asText(`${event === undefined ? "" : `At event ${event}: `}${cause}`)
                : "The record agrees with its own signatures, but anyone can sign. Only your keys can say whose it is."}
            </p>
            {keys.map((key) => (
              <p key={key} class="mono faint">
                Signed by {asText(key)}
              </p>
            ))}
          </Outcome>
        )}
        {tab === "transcript" && <Lanes state={view.state} current={lane} />}
        {tab === "transcript" && <Transcript key={lane} blocks={view.lane(lane).blocks} />}
        {tab === "timeline" && <Timeline state={view.state} />}
        {tab === "changes" && <Changes state={view.state} only={turn} />}
        {tab === "usage" && <Usage state={view.state} />}
      </Contained>
    </Around.Provider>
  );
}

// The bundle comes after this script.
addEventListener("DOMContentLoaded", () => {
  const base64 = document.getElementById("bundle")?.textContent;
  const embedded = base64 ? { name: "The bundle in this page", value: decoded(base64) } : undefined;
  render(<Page embedded={embedded} />, document.getElementById("root") as HTMLElement);
});
