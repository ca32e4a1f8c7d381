// Runs in Temporal's sandbox. Only ids pass through here, so that no prompt, file or answer is in Temporal's history.
import * as temporal from "@temporalio/workflow";

export interface Chain {
  /** The first task's session. */
  session: string;
  heartbeatSeconds: number;
}

export interface Activities {
  /** Resolves to the session of the chain's next task. */
  runTask(session: string): Promise<string | null>;
}

/** The input of the signal `answer`. */
export interface Signalled {
  session: string;
  question: number;
  allow: boolean;
  by?: string;
  text?: string;
}

/** Tasks that must run one after another. Most chains have one. */
export async function swornTasks({ session, heartbeatSeconds }: Chain): Promise<void> {
  const { runTask } = temporal.proxyActivities<Activities>({
    startToCloseTimeout: "30 days",
    heartbeatTimeout: heartbeatSeconds * 1000,
    cancellationType: "WAIT_CANCELLATION_COMPLETED",
    retry: { maximumInterval: "15 seconds" },
  });
  const answers: (Signalled | undefined)[] = [];
  temporal.setHandler(temporal.defineSignal<[Signalled?]>("answer"), (answer) => void answers.push(answer));
  temporal.setHandler(temporal.defineQuery<Signalled | null, [string, number]>("answer"), (asker, question) => {
    return answers.find((answer) => answer?.session === asker && answer.question === question) ?? null;
  });
  for (let next: string | null = session; next; next = await runTask(next)) {
    // A new run would not know of a cancellation that came as the last task ended.
    const { consideredCancelled } = temporal.CancellationScope.current();
    if (next !== session && temporal.workflowInfo().continueAsNewSuggested && !consideredCancelled)
      await temporal.continueAsNew<typeof swornTasks>({ session: next, heartbeatSeconds });
  }
}
