import { type KeyId, matchesKey } from "@earendil-works/pi-tui/dist/keys.js";
import { type Action, KEYS } from "../../settings/keys.ts";
import type { Settings } from "../../settings/schema.ts";

export class Keys {
  private readonly bound = new Map<Action, KeyId[]>();

  constructor(chosen: Settings["keys"] = {}) {
    // What the user chose comes first, so that it wins a key that another action has by default.
    for (const action of Object.keys({ ...chosen, ...KEYS }) as Action[]) {
      this.bound.set(action, [chosen[action] ?? KEYS[action].keys].flat() as KeyId[]);
    }
  }

  actionOf(sequence: string): Action | undefined {
    // A line feed is Ctrl+J, though the library also takes it for Enter.
    const matches = (key: KeyId) => (sequence === "\n" ? key === "ctrl+j" : matchesKey(sequence, key));
    for (const [action, keys] of this.bound) if (keys.some(matches)) return action;
    return undefined;
  }

  /** For hints. */
  name(action: Action): string {
    return this.bound.get(action)?.[0]?.replace("escape", "esc") ?? `(${action})`;
  }

  help(): [keys: string, does: string][] {
    const rows = Object.entries(KEYS).map(([action, { does }]) => [this.bound.get(action as Action)?.join(", "), does]);
    return rows.filter((row): row is [string, string] => Boolean(row[0]));
  }
}
