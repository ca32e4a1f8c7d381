import { pathsNamedIn } from "../../plugin/flows.ts";
import type { AsOf, Call, Entry, Host, Lane, LaneState, Parts } from "../../plugin/index.ts";
import {
  type Ages,
  describeAges,
  inputsOf,
  limitsOf,
  type MaxAge,
  NO_AGES,
  staleness,
  withInput,
} from "../../rules/as-of.ts";
import { spelled } from "../../rules/flows.ts";

/** Returns the function that gives a lane's ages. It folds only the events that are new since it was last asked. */
function follower(limitOf: ReturnType<typeof limitsOf>): (lane: Lane) => Ages {
  const folds = new WeakMap<LaneState, { leaf: number | null; ages: Ages }>();
  return ({ state, session }) => {
    const { leaf, ages: before } = folds.get(state) ?? { leaf: null, ages: NO_AGES };
    const { events } = session.state;
    const fresh: Entry[] = [];
    for (let at = events[state.leaf ?? -1]; at && at.seq !== leaf; at = events[at.parent ?? -1]) fresh.push(at);
    const ages = fresh
      .reverse()
      .flatMap(inputsOf)
      .reduce((all, input) => withInput(all, input, limitOf), before);
    folds.set(state, { leaf: state.leaf, ages });
    return ages;
  };
}

export const describe = (lane: Lane): string => describeAges(follower(() => undefined)(lane));

export function enforce(maxAge: MaxAge, host: Host): Parts {
  const limitOf = limitsOf(maxAge, host.cwd);
  const agesOf = follower(limitOf);
  const stale = (stamp: AsOf) => staleness({ ...stamp, seen: Date.now() }, limitOf, Date.now());

  /** A command or a search has no stamps, so the files that it names are dated once it has run. */
  async function named({ access }: Call, { workspace }: Lane): Promise<AsOf[]> {
    const stamps: AsOf[] = [];
    for (const path of [...(access.read ?? []), ...pathsNamedIn(access.command)]) {
      const info = await workspace.stat(path).catch(() => undefined);
      if (info?.type !== "file") continue;
      for (const source of [spelled(workspace.root, path), await workspace.resolve(path)])
        stamps.push({ source, date: info.modified });
    }
    return stamps;
  }

  return {
    policy: maxAge,
    policies: [
      (action, lane) => {
        if (action.type !== "request") return;
        const causes = agesOf(lane).limited.flatMap((input) => staleness(input, limitOf, Date.now()) ?? []);
        const remedy = "Bring it up to date and attach it again with @, or start a new session.";
        if (causes.length) return { decision: "deny", reason: `Nothing was sent. ${causes[0]} ${remedy}` };
      },
    ],
    hooks: {
      async afterTool(output, call, lane) {
        const stamps = [...(output.asOf ?? []), ...(host.find("workspace") ? await named(call, lane) : [])];
        const cause = stamps.map(stale).find(Boolean);
        if (cause) return { status: "denied", text: `The call ran, and its output is withheld. ${cause}` };
      },
    },
  };
}
