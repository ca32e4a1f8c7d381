// Shell commands from the settings, as hooks. A command that fails in any way objects.
import { usualName } from "../../core/arguments.ts";
import { type Call, type Host, type Lane, type Parts, type Settings, SwornError } from "../../plugin/index.ts";
import { fitsPattern } from "../../rules/wildcard.ts";

export type Hook = NonNullable<Settings["hooks"]>[number];

/** How often in one turn a hook may send the model back to work. */
const ROUNDS = 3;

/** `Bash` means `bash`, since a guard that never ran would go unnoticed. */
const covers = ({ tools }: Hook, name: string) =>
  tools?.some((tool) => tool === name || fitsPattern(usualName(tool), name.toLowerCase())) ?? true;

export function hookParts(host: Host): Parts {
  const all = host.settings.hooks ?? [];
  const rounds = { turn: -1, used: 0 };

  /** The first objection, if there is one. */
  async function objection(on: Hook["on"], lane: Lane, facts: object = {}, call?: Call): Promise<string | undefined> {
    for (const hook of all) {
      if (hook.on !== on || (call && !covers(hook, call.tool.name))) continue;
      const input = {
        on,
        session: lane.session.id,
        lane: lane.name,
        tool: call?.tool.name,
        args: call?.args,
        ...facts,
      };
      const failure = await (await import("./run.ts")).runHook(hook, input, call, lane, host);
      if (failure) return failure;
    }
    return undefined;
  }

  async function observe(on: Hook["on"], lane: Lane, facts?: object): Promise<undefined> {
    const failure = lane.parent ? undefined : await objection(on, lane, facts);
    if (failure) lane.session.notice(`The ${on} hook failed: ${failure}`);
  }

  return {
    policy: all.map(({ on, tools, sandbox = true }) => ({ on, tools, sandbox })),
    hooks: {
      open: ({ main }) => observe("open", main),
      async input({ text, from }, lane) {
        const failure = from || lane.parent ? undefined : await objection("input", lane, { text });
        if (failure) throw new SwornError("denied", `A hook refused the message: ${failure}`);
      },
      async beforeTool(call, lane) {
        const block = await objection("beforeTool", lane, {}, call);
        return block ? { block } : undefined;
      },
      async afterTool(output, call, lane) {
        const failure = await objection("afterTool", lane, { status: output.status ?? "ok", text: output.text }, call);
        return failure ? { ...output, text: `${output.text}\n\nA hook reports: ${failure}` } : undefined;
      },
      async beforeEnd(lane) {
        const failure = lane.parent ? undefined : await objection("beforeEnd", lane);
        if (!failure) return;
        const turn = lane.state.turn?.seq ?? -1;
        Object.assign(rounds, { turn, used: turn === rounds.turn ? rounds.used + 1 : 1 });
        const message = `A hook objects to ending here: ${failure}`;
        return rounds.used <= ROUNDS ? { feedback: message } : { reason: "blocked", message };
      },
      end: (result, lane) => observe("end", lane, result),
      close: ({ main }) => observe("close", main),
    },
  };
}
