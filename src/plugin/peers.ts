import { codeOf, SwornError } from "../core/errors.ts";

/** Loads code that needs optional packages. If they are missing, the error gives the line that installs them. */
export async function withPeers<T>(feature: string, packages: string[], load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    if (!codeOf(cause)?.endsWith("MODULE_NOT_FOUND")) throw cause;
    const remedy = `In the project that Sworn is installed in, run: npm install ${packages.join(" ")}`;
    throw new SwornError("settings", `${feature} needs packages that are not installed. ${remedy}`, { cause });
  }
}
