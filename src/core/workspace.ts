/** Changes to a workspace's default policy. */
export interface Walls {
  /** Nothing of the user's may be written. This wins over `write`. */
  readOnly?: boolean;
  network?: boolean;
  /** More paths that may be written. */
  write?: string[];
  /** Paths, or globs under the root, that may not be read. */
  hide?: string[];
  /** Those of `hide` whose names are not this session's to show. The record leaves them out. */
  unrecorded?: string[];
  /** More variables for commands. They are recorded, so none may be a secret. */
  env?: Record<string, string>;
}

/** Openings and closings both add up. Where they meet, the workspace lets the closing win. */
export function joinWalls(a: Walls | undefined, b: Walls | undefined): Walls | undefined {
  if (!a || !b) return a ?? b;
  return {
    readOnly: a.readOnly || b.readOnly,
    network: a.network || b.network,
    write: [...(a.write ?? []), ...(b.write ?? [])],
    hide: [...(a.hide ?? []), ...(b.hide ?? [])],
    ...((a.unrecorded || b.unrecorded) && { unrecorded: [...(a.unrecorded ?? []), ...(b.unrecorded ?? [])] }),
    ...((a.env || b.env) && { env: { ...a.env, ...b.env } }),
  };
}

export function wallsToRecord({ unrecorded, ...walls }: Walls): Walls {
  const unnamed = new Set(unrecorded);
  return unnamed.size ? { ...walls, hide: walls.hide?.filter((path) => !unnamed.has(path)) } : walls;
}

export interface FileInfo {
  type: "file" | "directory" | "other";
  size: number;
  modified: number;
}

export interface ExecOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
  /** Stdout and stderr, in order. The command is held back until a returned promise settles. */
  onOutput(chunk: Uint8Array): void | Promise<void>;
}

/** `strays` says that the command left processes behind, which were then killed. */
export type Exit = { ended: "exit"; code: number; strays?: true } | { ended: "timeout" | "cancelled" };

/** A program that outlives a call. It ends, with its children, at `kill` or when the workspace closes. */
export interface Process {
  stdout: AsyncIterable<Uint8Array>;
  stderr: AsyncIterable<Uint8Array>;
  write(data: Uint8Array | string): Promise<void>;
  endInput(): void;
  exited: Promise<number>;
  kill(): Promise<void>;
}

export interface SpawnOptions {
  env?: Record<string, string>;
  /** Runs it on a terminal of this size. All its output is then on `stdout`. */
  terminal?: { columns: number; rows: number };
}

/** How a workspace differs from a sandbox on this machine. */
export interface Traits {
  /** Files under its root are not all on this machine's disk. */
  offDisk?: boolean;
  /** `exec` and `spawn` are refused: always, or under `readOnly` and `hide`, which it cannot hold a command to. */
  commands?: "none" | "unwalled";
  /** Commands have the network whatever the walls say. */
  online?: boolean;
  /** Paths at which the file methods find another workspace, which commands do not see. */
  mounts?: string[];
}

/**
 * Files and processes under one policy. Every method takes paths as the model wrote them, and throws a SwornError
 * with the code `denied` at a wall and `not_found` for a missing file.
 */
export interface Workspace {
  root: string;
  traits?: Traits;
  /** The one way from a path to the real, absolute path that policy judges. */
  resolve(path: string): Promise<string>;
  /** Whether a resolved path may be written under these walls. */
  mayWrite(path: string): boolean;
  stat(path: string): Promise<FileInfo | undefined>;
  list(path: string): Promise<{ name: string; type: FileInfo["type"] }[]>;
  read(path: string): AsyncIterable<Uint8Array>;
  /** Makes missing folders. An existing file keeps its mode and links, and is never left half written. */
  write(path: string, bytes: Uint8Array): Promise<void>;
  remove(path: string): Promise<void>;
  /** Runs a bash command line in the root, with no input. Nothing that it starts outlives it. */
  exec(command: string, options: ExecOptions): Promise<Exit>;
  spawn(argv: string[], options?: SpawnOptions): Promise<Process>;
  /** The same machine under other walls, or with another root. Equal walls and root give the same object. */
  within(walls: Walls, root?: string): Workspace;
}
