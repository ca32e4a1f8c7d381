export interface Trust {
  /** Throws `denied` if a script that a trusted project's commands name has changed since it was trusted. */
  checkScripts(): void;
}

declare module "./parts.ts" {
  interface Seams {
    /** There when a project has settings of its own. */
    trust: Trust;
  }
}
