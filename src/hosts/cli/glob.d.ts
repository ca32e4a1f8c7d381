interface ImportMeta {
  /** The bundler puts a lazy import of each matching file in its place. */
  glob<Module>(pattern: string): Record<string, () => Promise<Module>>;
}
