import { useState } from "preact/hooks";
import { messageOf } from "../../../core/errors.ts";
import type { ProviderInfo } from "../../../plugin/models.ts";
import { Problem, useAsync } from "../../components/chrome.tsx";
import { ask } from "./api.ts";
import { Dialog } from "./dialogs.tsx";

const SERVER: ProviderInfo = { id: "", name: "Another server that speaks OpenAI's protocol", status: "local" };

interface Props {
  onClose(): void;
  onSaved(saved: { model: string }): void;
}

export function Setup({ onClose, onSaved }: Props) {
  const { value: known, error } = useAsync(() => ask<ProviderInfo[]>("providers"), []);
  const [chosen, setChosen] = useState<string>();
  const providers = known ? [...known, SERVER] : [];
  const provider =
    providers.find(({ id }) => id === chosen) ?? providers.find(({ status }) => status === "ready") ?? providers[0];
  return (
    <Dialog title="Set up a provider" onClose={onClose}>
      <Problem text={error} />
      {provider && (
        <div class="setup">
          <label>
            Provider
            <select class="field" value={provider.id} onChange={(event) => setChosen(event.currentTarget.value)}>
              {providers.map(({ id, name, status }) => (
                <option key={id} value={id}>
                  {name}
                  {status === "ready" && " (ready)"}
                </option>
              ))}
            </select>
          </label>
          <Details key={provider.id} provider={provider} onClose={onClose} onSaved={onSaved} />
        </div>
      )}
    </Dialog>
  );
}

function Details({ provider, onClose, onSaved }: Props & { provider: ProviderInfo }) {
  const { id, key: variable, status } = provider;
  const [baseUrl, setBaseUrl] = useState("");
  const [key, setKey] = useState("");
  const [typed, setTyped] = useState<string>();
  const [problem, setProblem] = useState<string>();
  const place = id ? { provider: id } : { baseUrl: baseUrl.trim() };
  const { value: models } = useAsync(
    async () => (id || baseUrl ? ask<string[]>("providers/models", place) : undefined),
    [baseUrl],
  );
  const model = typed ?? provider.default ?? models?.[0] ?? "";
  const hint = variable ? "Paste the key" : "If the server needs one";
  async function save(event: Event) {
    event.preventDefault();
    try {
      onSaved(await ask("providers", { ...place, model: model.trim(), key: key || undefined }));
      onClose();
    } catch (cause) {
      setProblem(messageOf(cause));
    }
  }
  return (
    <form class="setup" onSubmit={save}>
      {!id && (
        <label>
          Base URL
          <input
            class="field"
            type="url"
            required
            placeholder="http://localhost:8000/v1"
            onChange={(event) => setBaseUrl(event.currentTarget.value)}
          />
        </label>
      )}
      {(variable || !id) && (
        <label>
          Key
          <input
            class="field"
            type="password"
            autocomplete="off"
            required={status === "unset"}
            placeholder={status === "ready" ? "Leave empty to keep the one in use" : hint}
            onInput={(event) => setKey(event.currentTarget.value)}
          />
          <small>It is stored for you alone, where the agent's commands cannot read it.</small>
        </label>
      )}
      {!variable && provider.problem && <p class="banner warning">{provider.problem}</p>}
      <label>
        Model
        <input
          class="field"
          list="models"
          required
          value={model}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <datalist id="models">
          {models?.map((choice) => (
            <option key={choice} value={choice} />
          ))}
        </datalist>
        <small>
          {models?.length === 0 && status === "local"
            ? "The server listed no models. Is it running?"
            : "New sessions start with it."}
        </small>
      </label>
      <Problem text={problem} />
      <button type="submit" class="button primary">
        Save
      </button>
    </form>
  );
}
