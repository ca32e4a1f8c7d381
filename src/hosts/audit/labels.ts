import { isKind } from "../../core/events.ts";
import { joinLabels } from "../../core/labels.ts";
import type { Flows } from "../../plugin/flows.ts";
import { primitives } from "../../plugin/primitives.ts";
import { barred, type LabelPolicy } from "../../rules/flows.ts";
import { releasesIn } from "../../rules/release.ts";
import type { Sound } from "./stored.ts";

/** The labels of a session that may not leave in a bundle or proof. The releases that count are those of `exported`. */
export async function unexportable({ events }: Sound, flows: Flows | undefined, exported: Sound): Promise<string[]> {
  const labels = events.reduce<string[]>((all, entry) => joinLabels(all, entry.labels), []);
  if (flows) return flows.barred(labels, "export", exported);
  const stated = events.flatMap((entry) =>
    isKind(entry, "session") || isKind(entry, "mounted") ? [entry.body.policy as { labels?: LabelPolicy } | null] : [],
  );
  const policy = stated.findLast((found) => found?.labels)?.labels;
  return policy ? barred(policy, labels, "export", await releasesIn(primitives, exported, policy.approvers)) : [];
}
