// What the model and the user can do with jobs.
import * as z from "zod/mini";
import { ancestry, waitFor } from "../../plugin/background.ts";
import { type Host, type Lane, oneLine, SwornError, tool } from "../../plugin/index.ts";
import { plainText } from "../../plugin/output.ts";
import type { Job } from "./job.ts";

const WAIT_SECONDS = 120;
const LOST = "ended when the harness stopped, so its outcome is unknown";

const input = z.object({
  action: z.optional(z.enum(["list", "read", "wait", "kill"])),
  job: z.optional(z.int()),
  timeout: z.optional(z.number().check(z.minimum(0), z.maximum(3600))),
});

export function control(jobs: Job[], host: Host) {
  const session = host.session();
  const { byKind } = session.state;
  const list = (shown: Job[]) => shown.map(({ status }) => status).join("\n") || "There are no jobs.";

  /** A lane's own and its descendants'. Another's command may hold what this lane may not see. */
  const under = (lane: Lane) => jobs.filter((job) => ancestry(job.lane).includes(lane));

  function find(id: number | undefined, lane: Lane): Job {
    const job = under(lane).find(({ start }) => start.body.job === id);
    if (job) return job;
    const past = byKind["jobs.end"]?.find(({ body }) => body.job === id);
    if (past) throw new SwornError("not_found", `Job ${id} ${past.body.how}, and its output is not at hand.`);
    const ids = under(lane).map(({ start }) => start.body.job);
    const cause = id ? `You have no job ${id}.` : "Name a job.";
    throw new SwornError("not_found", `${cause} Your jobs are: ${ids.slice(-20).join(", ") || "none"}.`);
  }

  return {
    tool: tool({
      name: "jobs",
      description:
        "Follow commands that bash runs in the background. read gives a job's output since the last read. " +
        `wait does so once it ends, or after timeout seconds (${WAIT_SECONDS}). kill ends it and all that it started.`,
      input,
      // A kill only stops an effect, which is as safe in plan mode as after a crash.
      readOnly: true,
      async run({ job: id, action = id ? "read" : "list", timeout = WAIT_SECONDS }, { lane }) {
        if (action === "list")
          return { text: list(under(lane)), labels: under(lane).flatMap(({ start }) => start.labels) };
        const job = find(id, lane);
        job.waiters++;
        try {
          if (action === "wait") await waitFor(job.ended, lane, timeout);
          if (action === "kill") await job.kill("was killed");
        } finally {
          job.waiters--;
        }
        const { status } = job;
        const { text, output } = await job.read();
        return { text: `${text.trimEnd() || "[No new output]"}\n[${status}]`, output, labels: job.labels };
      },
    }),

    async command(args: string): Promise<string> {
      if (/^(list)?$/.test(args)) return list(jobs);
      const [, action, id] = /^(read|kill)\s+(\d+)$/.exec(args) ?? [];
      if (!action) throw new SwornError("usage", "Use /jobs, /jobs read N or /jobs kill N.");
      const job = find(Number(id), session.main);
      if (action === "kill") await job.kill("was killed by the user");
      return action === "kill" ? job.status : job.lane.session.mask(`${job.status}\n${plainText(job.tail)}`.trim());
    },

    /** Every process ends with the harness, so a job with no end in the record is gone. */
    buryLost(): void {
      const ended = new Set(byKind["jobs.end"]?.map(({ body }) => body.job));
      for (const { lane, body, labels } of byKind["jobs.start"] ?? []) {
        if (ended.has(body.job)) continue;
        session.append(lane, { kind: "jobs.end", body: { job: body.job, how: LOST } });
        const note = { from: "jobs", text: `Job ${body.job} ${LOST}: ${oneLine(body.command)}` };
        const heir = session.state.lanes.get(lane)?.turn ? lane : session.main.name;
        session.append(heir, { kind: "note", body: note, labels });
      }
    },

    /** A worktree is put away when its child stops, and what a job wrote there afterwards would be lost. */
    async leave(lane: Lane): Promise<undefined> {
      if (lane.workspace.root === lane.parent?.workspace.root) return;
      await Promise.all(under(lane).map((job) => job.kill("was killed when its worktree was put away")));
    },

    async killAll(): Promise<undefined> {
      const running = jobs.filter(({ how }) => !how);
      await Promise.all(jobs.map((job) => job.kill("was killed when the session closed")));
      for (const { status } of running) session.notice(status);
    },
  };
}
