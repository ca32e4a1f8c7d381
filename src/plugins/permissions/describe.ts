import type { Session, Settings } from "../../plugin/index.ts";

export function describe({ state, main }: Session, settings: Settings): string {
  const stood = state.byKind["workspace.walls"]?.at(-1)?.body;
  const { root, traits } = main.workspace;
  const open = settings.sandbox === "danger-full-access";
  const writable = [root, ...(settings.addDirs ?? [])].filter((path) => path !== root || main.workspace.mayWrite(root));
  const list = (rules: Iterable<string> = []) => [...rules].join(", ") || "none";
  const network = open || settings.allowNetwork || stood?.network === false;
  const { allow, ask, deny } = settings.permissions ?? {};
  const rows = {
    Sandbox: `${settings.sandbox ?? "workspace-write"} (${stood ? `enforced by: ${stood.by}` : "no command has run yet"})`,
    Writes: open ? "anywhere" : list([...(settings.sandbox === "read-only" ? [] : writable), "a private temp folder"]),
    Reads: open ? "anything" : "anything but credential files and Sworn's own data",
    Network: network ? "open" : "loopback only, unless approved",
    ...(traits?.commands === "none" && { Sandbox: "none is needed: this workspace runs no commands" }),
    ...(traits?.commands === "unwalled" && {
      Sandbox: `none but the other machine itself${stood?.machine ? ` (${stood.machine})` : ""}`,
      Writes: `commands: whatever the account there may. File tools: ${list(writable)}`,
      Reads: "whatever the account there may",
      Network: traits.online ? "open" : "closed",
    }),
    Allow: list(allow),
    Ask: list(ask),
    Deny: list(deny),
    Approved: list(state.rules),
  };
  return Object.entries(rows)
    .map(([name, value]) => name.padEnd(10) + value)
    .join("\n");
}
