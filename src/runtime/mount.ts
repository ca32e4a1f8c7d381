// Sets plugins up in order, and unwinds them in reverse.
import { messageOf, SwornError } from "../core/errors.ts";
import type { Hooks, Host, Parts, Plugin, Seams } from "../plugin/parts.ts";

type Mounted = Parts & { name: string };

/** Keeps an expected failure as it is, and puts the plugin's name on any other. */
export const blame = (plugin: string, where: string, cause: unknown): SwornError =>
  cause instanceof SwornError
    ? cause
    : new SwornError("plugin", `Plugin ${plugin} failed in ${where}: ${messageOf(cause)}`, { cause });

export class Mounts {
  readonly list: Mounted[] = [];
  /** Who last claimed each seam and tool. */
  private readonly owners = new Map<string, Mounted>();

  find<K extends keyof Seams>(seam: K): Seams[K] | undefined {
    return this.providerOf(seam)?.provides?.[seam];
  }

  use<K extends keyof Seams>(seam: K): Seams[K] {
    const provided = this.find(seam);
    if (!provided) throw new SwornError("plugin", `No plugin provides the ${seam}. Add one that does.`);
    return provided;
  }

  providerOf(seam: keyof Seams): Mounted | undefined {
    const owner = this.owners.get(seam);
    return owner && this.list.includes(owner) ? owner : undefined;
  }

  /** Mounts all of them or none. */
  async mount(plugins: Plugin[], context: Omit<Host, "use" | "find" | "mounted">): Promise<void> {
    const host: Host = {
      ...context,
      use: (seam) => this.use(seam),
      find: (seam) => this.find(seam),
      mounted: () => this.list,
    };
    const before = [...this.list];
    for (const plugin of plugins) {
      try {
        const missing = plugin.needs?.find((seam) => !this.find(seam));
        if (missing) {
          const cause = `Plugin ${plugin.name} needs the ${missing}, and no plugin before it provides one.`;
          throw new SwornError("plugin", cause);
        }
        this.add({ ...(await plugin.setup(host)), name: plugin.name });
      } catch (cause) {
        await this.unwind(before).catch(() => {}); // the first failure is the one to report
        throw blame(plugin.name, "its set-up", cause);
      }
    }
  }

  private add(parts: Mounted): void {
    this.list.push(parts); // first, so that a refused plugin is closed too
    for (const claim of claimsOf(parts)) {
      const other = this.owners.get(claim);
      if (other && other !== parts && this.list.includes(other)) {
        const remedy = `Leave one out with the setting "without".`;
        throw new SwornError("plugin", `Plugins ${other.name} and ${parts.name} both provide the ${claim}. ${remedy}`);
      }
      this.owners.set(claim, parts);
    }
    const bare = Object.keys(parts.events ?? {}).find((kind) => !kind.includes("."));
    if (bare) throw new SwornError("plugin", `Plugin ${parts.name} must name its event "${parts.name}.${bare}".`);
  }

  /** Closes every plugin that is not kept, even if one fails. */
  async unwind(keep: (Mounted | undefined)[] = []): Promise<void> {
    let failure: SwornError | undefined;
    for (const parts of this.list.filter((mounted) => !keep.includes(mounted)).reverse()) {
      try {
        await parts.close?.();
      } catch (cause) {
        failure ??= blame(parts.name, "closing", cause);
      }
      this.list.splice(this.list.indexOf(parts), 1);
    }
    if (failure) throw failure;
  }

  /** Each plugin's hook of this name, with failures put down to the plugin. */
  hooks<K extends keyof Hooks>(hook: K) {
    type Returned = Exclude<Awaited<ReturnType<Hooks[K]>>, void> | undefined;
    return this.list
      .filter(({ hooks }) => hooks?.[hook])
      .map(({ name, hooks }) => ({
        plugin: name,
        async run(...args: Parameters<Hooks[K]>): Promise<Returned> {
          try {
            return await ((hooks as Hooks)[hook] as (...args: unknown[]) => Promise<Returned>)(...args);
          } catch (cause) {
            throw blame(name, `its ${hook} hook`, cause);
          }
        },
      }));
  }
}

const claimsOf = ({ provides = {}, tools = [] }: Parts): string[] => [
  ...Object.entries(provides).flatMap(([seam, provider]) => (provider ? seam : [])),
  ...tools.map(({ name }) => `tool ${name}`),
];
