// Programs of the user's desktop: the editor and the clipboard. They run as the user, outside the sandbox.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SwornError } from "../../core/errors.ts";
import { imageType, MAX_IMAGE_FILE } from "../../plugin/images.ts";

/** The draft is kept under `folder`, which no command in the sandbox can read or change. */
export async function editOutside(text: string, folder: string): Promise<string> {
  const editor = process.env.VISUAL || process.env.EDITOR;
  if (!editor) throw new SwornError("settings", "No editor is set. Set VISUAL or EDITOR, and start again.");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const drafts = mkdtempSync(join(folder, "draft-"));
  const file = join(drafts, "message.md");
  try {
    writeFileSync(file, text);
    // The variable may hold arguments, as `code --wait` does.
    const [status] = await once(spawn("/bin/sh", ["-c", `${editor} "$1"`, "sh", file], { stdio: "inherit" }), "exit");
    if (status !== 0)
      throw new SwornError("unavailable", `${editor} ended with status ${status}. The message is unchanged.`);
    return new TextDecoder().decode(readFileSync(file)).trimEnd();
  } finally {
    rmSync(drafts, { recursive: true, force: true });
  }
}

function clipboard(): { paste: string[]; copy: string[] } {
  if (process.platform === "darwin") return { paste: ["pngpaste", "-"], copy: ["pbcopy"] };
  if (process.env.WAYLAND_DISPLAY) return { paste: ["wl-paste", "--type", "image/png"], copy: ["wl-copy"] };
  const xclip = ["xclip", "-selection", "clipboard"];
  return { paste: [...xclip, "-target", "image/png", "-out"], copy: xclip };
}

/** In base64. */
export async function clipboardImage(): Promise<string> {
  const [program = "", ...args] = clipboard().paste;
  const options = { encoding: "buffer", maxBuffer: MAX_IMAGE_FILE, timeout: 5000 } as const;
  const bytes = await new Promise<Buffer | undefined>((resolve) => {
    execFile(program, args, options, (error, stdout) => resolve(error ? undefined : stdout));
  });
  if (bytes && imageType(bytes)) return bytes.toString("base64");
  throw new SwornError("not_found", `The clipboard has no image, or ${program} is missing. @path attaches a file.`);
}

/** Both ways, since some terminals ignore the sequence, and over SSH it is the only one that works. */
export function copy(text: string): void {
  process.stdout.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
  const [program = "", ...args] = clipboard().copy;
  const child = spawn(program, args, { stdio: ["pipe", "ignore", "ignore"] }).on("error", () => {});
  child.stdin.on("error", () => {}).end(text);
}
