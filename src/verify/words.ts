/** Such as "events 3, 7". A long list is cut short. */
export function eventList(events: readonly number[], most = 12): string {
  const more = events.length > most ? ` and ${events.length - most} more` : "";
  return `${events.length === 1 ? "event" : "events"} ${events.slice(0, most).join(", ")}${more}`;
}

export const sentence = (clause: string): string => `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;
