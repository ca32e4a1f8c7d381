/** The terminal's actions, and their keys unless the setting `keys` gives others. */
export const KEYS = {
  send: { keys: ["enter"], does: "Send, or steer the turn that is running" },
  queue: { keys: ["alt+enter"], does: "Send when this turn has ended" },
  newLine: { keys: ["shift+enter", "ctrl+j"], does: "New line" },
  cancel: { keys: ["escape"], does: "Cancel the turn; twice opens the history" },
  editQueued: { keys: ["alt+up"], does: "Take back the last waiting message" },
  expand: { keys: ["ctrl+o"], does: "Expand or collapse output" },
  thinking: { keys: ["ctrl+t"], does: "Show or hide thinking" },
  effort: { keys: ["shift+tab"], does: "Change the reasoning effort" },
  model: { keys: ["ctrl+l"], does: "Choose a model" },
  editor: { keys: ["ctrl+g"], does: "Write the message in $VISUAL or $EDITOR" },
  pasteImage: { keys: ["ctrl+v"], does: "Attach the clipboard's image" },
  clear: { keys: ["ctrl+c"], does: "Clear the editor or cancel; twice leaves" },
  quit: { keys: ["ctrl+d"], does: "Leave, if the editor is empty" },
  suspend: { keys: ["ctrl+z"], does: "Suspend to the shell" },
};

export type Action = keyof typeof KEYS;
