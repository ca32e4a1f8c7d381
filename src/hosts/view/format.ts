// Figures and endings in words, the same on every screen.

import type { EndReason } from "../../core/events.ts";
import { formatDollars } from "../../core/ledger.ts";
import { counted } from "../../core/text.ts";
import { listed } from "../../plugin/changes.ts";
import type { CallBlock, SummaryBlock } from "./blocks.ts";

export function formatCount(count: number): string {
  if (count < 1000) return String(count);
  const [scaled, unit] = count < 999_500 ? [count / 1e3, "k"] : [count / 1e6, "M"];
  return `${Number(scaled.toFixed(scaled < 10 ? 1 : 0))}${unit}`;
}

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${ms < 9950 ? (ms / 1000).toFixed(1) : seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function formatAge(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return minutes < 1 ? "just now" : `${minutes}m ago`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`;
}

export const ENDINGS: Record<EndReason, string> = {
  done: "Done",
  cancelled: "Cancelled",
  failed: "Failed",
  cut_off: "Cut off",
  refused: "The model refused",
  stuck: "Stuck",
  budget: "Out of budget",
  check_failed: "The check failed",
  blocked: "Blocked",
  limit: "Stopped at a limit",
};

/** For a call that neither succeeded nor failed. */
export const CALL_ENDINGS: Partial<Record<CallBlock["status"], string>> = {
  denied: "denied",
  cancelled: "cancelled",
  not_started: "never started",
  unknown: "outcome unknown",
};

export const turnFigures = ({ ms, steps, cost, facts }: SummaryBlock): string[] => [
  formatDuration(ms),
  counted(steps, "step"),
  ...(facts?.files ? [`${counted(facts.files, "file")} changed`] : []),
  ...(cost ? [formatDollars(cost)] : []),
];

/** What a reader should know before trusting the turn's last reply. */
export function turnFindings({ facts }: SummaryBlock): { text: string; tone: "good" | "warning" | "bad" }[] {
  const { check, tests } = facts ?? {};
  const findings: ReturnType<typeof turnFindings> = [];
  if (check?.passed) findings.push({ text: `Check passed: ${check.command}`, tone: "good" });
  else if (check) findings.push({ text: `Check failed: ${check.command}`, tone: "bad" });
  if (tests?.deleted.length) findings.push({ text: `Tests deleted: ${listed(tests.deleted)}`, tone: "bad" });
  if (tests?.changed.length) findings.push({ text: `Tests changed: ${listed(tests.changed)}`, tone: "warning" });
  return findings;
}
