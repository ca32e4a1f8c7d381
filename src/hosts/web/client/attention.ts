/** Tells a user who is looking elsewhere: in the tab's title, and on the desktop if they allowed it. */
export function callAttention(text: string, session: string): void {
  if (document.hasFocus()) return;
  document.title = `● ${text} · ${session}`;
  addEventListener("focus", () => (document.title = `${session} · Sworn`), { once: true });
  if (globalThis.Notification?.permission !== "granted") return;
  new Notification(`Sworn: ${text}`, { body: session, tag: location.hash }).onclick = () => focus();
}
