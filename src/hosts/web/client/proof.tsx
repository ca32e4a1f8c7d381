import { useState } from "preact/hooks";
import { messageOf } from "../../../core/errors.ts";
import type { Report } from "../../../verify/verify.ts";
import { Button, download, Empty, Problem, useAsync } from "../../components/chrome.tsx";
import { Outcome, Verdicts } from "../../components/verdicts.tsx";
import { ask, request } from "./api.ts";
import type { Connection } from "./connection.ts";

const BASIS = "Checked against this machine's own key. An auditor checks an export against keys of their own.";

export function Proof({ connection: { id, view, busy } }: { connection: Connection }) {
  const size = view.state.events.length;
  // While a turn runs, it is checked once and then when the turn ends.
  const { value: report, error } = useAsync(() => ask<Report>(`sessions/${id}/verify`), [busy || size]);
  const [saving, setSaving] = useState<{ notes?: string; error?: string; busy?: boolean }>({});
  async function save(as: "html" | "sworn") {
    setSaving({ busy: true });
    try {
      const form = await (await request(`sessions/${id}/export?as=${as}`)).formData();
      download(`${id}.${as}`, form.get("file") as File);
      setSaving({ notes: String(form.get("notes")) });
    } catch (cause) {
      setSaving({ error: messageOf(cause) });
    }
  }
  if (!size) return <Empty title="Nothing is recorded yet">The record starts with the first message.</Empty>;
  return (
    <>
      <div class="actions exports">
        <p class="faint">An export holds the whole session and the files that it changed. Secrets are withheld.</p>
        <Button class="button" disabled={saving.busy} onClick={() => save("sworn")}>
          Export a bundle
        </Button>
        <Button class="button" disabled={saving.busy} onClick={() => save("html")}>
          Export a page
        </Button>
      </div>
      {saving.notes && <p class="banner warning">{saving.notes}</p>}
      <Problem text={saving.error ?? error} />
      {report ? (
        <Verdicts report={report} basis={BASIS} />
      ) : (
        !error && <Outcome tone="open" title="Checking the record…" />
      )}
    </>
  );
}
