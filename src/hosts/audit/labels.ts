import { isKind } from "../../core/events.ts";
import { joinLabels } from "../../core/labels.ts";
import type { Flows } from "../../plugin/flows.ts";
import { primitives } from "../../plugin/primitives.ts";
import { barred, type LabelPolicy, type Release } from "../../rules/flows.ts";
import { openRelease } from "../../rules/release.ts";
import type { Sound } from "./stored.ts";

/** The labels of a session that may not leave in a bundle or proof. The releases that count are those of `exported`. */
export async function unexportable({ events }: Sound, flows: Flows | undefined, exported: Sound): Promise<string[]> {
  const labels = events.reduce<string[]>((all, entry) => joinLabels(all, entry.labels), []);
  if (flows) return flows.barred(labels, "export", exported);
  const stated = events.flatMap((entry) =>
    isKind(entry, "session") || isKind(entry, "mounted") ? [entry.body.policy as { labels?: LabelPolicy } | null] : [],
  );
  const policy = stated.findLast((found) => found?.labels)?.labels;
  if (!policy) return [];
  const releases: Release[] = [];
  for (const { body } of exported.events.filter((entry) => isKind(entry, "labels.release"))) {
    const found = await openRelease(primitives, body.note, exported.id, policy.approvers);
    if (found.ok) releases.push(found.release);
  }
  return barred(policy, labels, "export", releases);
}
