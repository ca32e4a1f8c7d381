import type { EndReason } from "../../plugin/index.ts";
import type { Job } from "./tasks.ts";

/** A line of results.jsonl. */
export interface TaskResult {
  id: string;
  session: string;
  reason: EndReason;
  message?: string;
  /** The last reply, masked. */
  text: string;
  /** Null if the model has no price. */
  dollars: number | null;
  steps: number;
  files: number;
  /** The commit that the task began at. */
  base?: string;
  /** The last check, if one ran. */
  check?: "passed" | "failed";
  started: string;
  ended: string;
  /** The record's last checkpoint. */
  size?: number;
  root?: string;
  /** What the patch or the bundle leaves out, and the tests that were touched. */
  notes?: string[];
  /** How many files the patch leaves out, for a secret or a label. */
  withheld?: number;
  /** Paths in the output folder. */
  patch?: string;
  bundle?: string;
}

export interface Outcome {
  result: TaskResult;
  /** Missing if no session began. */
  outputs?: { patch: Uint8Array; bundle: Uint8Array };
}

/** Any other task was stopped from outside, and the next run goes on with it. */
export const isFinal = (reason: EndReason): boolean => !["cancelled", "failed", "budget"].includes(reason);

export function failure({ task, session }: Job, message: string): Outcome {
  const now = new Date().toISOString();
  const nothing = { text: "", dollars: 0, steps: 0, files: 0, started: now, ended: now };
  return { result: { id: task.id, session, reason: "failed", message, ...nothing } };
}
