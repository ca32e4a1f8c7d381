import { goalOf, isPlanning } from "../../plugin/changes.ts";
import { type Call, type Lane, type Plugin, type Session, SwornError, type Verdict } from "../../plugin/index.ts";

const RULES = "Plan mode: nothing can be changed. Investigate, then answer with a plan for the user to approve.";
const APPROVED = "The user approved the plan, and plan mode is over. Carry it out.";

const opened = new WeakSet<Session>();

function setMode({ state, main }: Session, on: boolean): void {
  if (on !== isPlanning(state)) main.append({ kind: "plan.mode", body: { on } });
}

/** The sandbox holds `bash`, and the calls of a subagent or workflow come through here too. No wall holds any other tool's effects. */
function judge({ tool, access }: Call): Verdict {
  const isWalled =
    tool.name === "agent" ||
    tool.name === "workflow" ||
    (tool.name === "bash" && !access.write?.length && !access.network);
  if (tool.readOnly || isWalled) return { decision: "allow", walls: { readOnly: true } };
  return { decision: "deny", reason: RULES };
}

async function seekApproval(lane: Lane) {
  const { session } = lane;
  const hint = `To approve it, run: sworn plan ${session.id} --approve`;
  const { allow, by, text } = await lane.ask({ type: "approval", text: "Carry out this plan?", hint });
  if (allow) {
    setMode(session, false);
    return { feedback: text ? `${APPROVED} They added: ${text}` : APPROVED };
  }
  if (text && by !== "sworn") return { feedback: `The user did not approve the plan, and said: ${text}` };
  if (!lane.signal.aborted)
    session.notice(`The plan is not approved, so nothing was changed.${text ? ` ${hint}` : ""}`);
  if (!goalOf(session.state)) return { reason: "done" as const };
  return { reason: "blocked" as const, message: "The plan is not approved, so the check has not run." };
}

export const plan = (): Plugin => ({
  name: "plan",
  setup: ({ settings }) => ({
    // Without this plugin, a session in plan mode could write.
    events: { "plan.mode": { skippable: false } },
    prompt: [{ name: "plan", text: ({ session }) => (isPlanning(session.state) ? RULES : undefined) }],
    policies: [
      (action, { session }) => (action.type === "call" && isPlanning(session.state) ? judge(action) : undefined),
    ],
    commands: [
      {
        name: "plan",
        usage: "[on|off]",
        description: "Stay read-only until you approve a plan",
        run(args, session) {
          if (!/^(on|off)?$/.test(args)) throw new SwornError("usage", "Use /plan, /plan on or /plan off.");
          const on = args ? args === "on" : !isPlanning(session.state);
          setMode(session, on);
          return on ? "Plan mode is on: nothing is changed until you approve a plan." : "Plan mode is off.";
        },
      },
    ],
    hooks: {
      open(session) {
        // A reload, or taking up the work on an approved plan after a crash, is no new start.
        const goesOn = opened.has(session) || (session.main.state.turn && session.state.byKind["plan.mode"]);
        opened.add(session);
        if (settings.plan && !goesOn) setMode(session, true);
      },
      beforeEnd: (lane) => (lane.parent || !isPlanning(lane.session.state) ? undefined : seekApproval(lane)),
    },
  }),
});
