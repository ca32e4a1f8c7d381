// A policy, a prompt section and a command.
import type { Host, Parts } from "sworn-harness";

export default function (_host: Host): Parts {
  let refused = 0;
  return {
    prompt: [{ name: "pushes", text: "Never force a push." }],
    policies: [
      (action) => {
        if (action.type !== "call" || !/\bpush\b.*\s(--force|-f)\b/.test(action.access.command ?? "")) return;
        refused++;
        return { decision: "deny", reason: "Forced pushes are not allowed here." };
      },
    ],
    commands: [{ name: "pushes", description: "Count refused pushes", run: () => `Refused: ${refused}` }],
  };
}
