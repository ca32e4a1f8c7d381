import { useLayoutEffect, useRef } from "preact/hooks";

/** A browser keeps Ctrl+T and Ctrl+L for itself, so those of the terminal are on Alt here. */
export const KEYS = [
  ["Enter", "Send, or steer the turn that runs"],
  ["Alt+Enter", "Queue for the next turn"],
  ["Shift+Enter", "New line"],
  ["↑ ↓", "Earlier messages"],
  ["Alt+↑", "Edit the last message that waits"],
  ["Esc", "Stop the turn"],
  ["Esc Esc", "History"],
  ["Ctrl+O", "Expand results"],
  ["Alt+T", "Show thinking"],
  ["Alt+L", "Choose a model"],
  ["Ctrl+K", "Search sessions"],
] as const;

/** Keys for the whole page, named like `Ctrl+KeyK`. Command counts as Ctrl. A dialog keeps its keys to itself. */
export function useKeys(actions: Record<string, () => unknown>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent) {
      const { ctrlKey, metaKey, altKey, shiftKey, code, defaultPrevented, isComposing, repeat } = event;
      const name = [(ctrlKey || metaKey) && "Ctrl", altKey && "Alt", shiftKey && "Shift", code].filter(Boolean);
      const action = latest.current[name.join("+")];
      if (!action || defaultPrevented || isComposing || repeat || document.querySelector("dialog[open]")) return;
      // Leaving a search field must not stop the turn.
      if (code === "Escape" && event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      action();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
