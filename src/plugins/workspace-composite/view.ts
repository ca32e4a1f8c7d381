import { posix } from "node:path";
import { SwornError, type Walls, type Workspace } from "../../plugin/index.ts";
import { hiddenError, hiderFor } from "../../plugin/place.ts";
import { isUnder, viewCache } from "../../plugin/walls.ts";

interface Route {
  prefix: string;
  mounted: Workspace;
}

const inward = ({ prefix, mounted }: Route, path: string) => posix.join(mounted.root, posix.relative(prefix, path));

function viewOf(base: Workspace, routes: Route[], walls: Walls, within: Workspace["within"]): Workspace {
  const { root } = base;
  const routeOf = (path: string) => routes.find(({ prefix }) => isUnder(path, prefix));
  const mountedBelow = (path: string) => routes.filter(({ prefix }) => prefix !== path && isUnder(prefix, path));
  let hider: ReturnType<typeof hiderFor> | undefined;
  const hides = async (path: string) => {
    hider ??= hiderFor({ root, resolve }, walls.hide);
    return (await hider)(path);
  };

  async function resolve(path: string): Promise<string> {
    const written = posix.resolve(root, path);
    const outer = !path.startsWith("~") && routeOf(written) ? written : await base.resolve(path);
    const route = routeOf(outer);
    if (!route) return outer;
    const real = await route.mounted.resolve(inward(route, outer));
    if (isUnder(real, route.mounted.root)) return posix.join(route.prefix, posix.relative(route.mounted.root, real));
    throw new SwornError("denied", `${outer} is a link that leads out of what is mounted at ${route.prefix}.`);
  }

  /** The workspace that holds a real path, and its name for it. */
  async function holder(real: string): Promise<[Workspace, string]> {
    const route = routeOf(real);
    if (route && (await hides(real))) throw hiddenError(real);
    return route ? [route.mounted, inward(route, real)] : [base, real];
  }

  return {
    root,
    traits: {
      ...base.traits,
      offDisk: base.traits?.offDisk || mountedBelow(root).length > 0,
      mounts: routes.map(({ prefix }) => prefix),
    },
    resolve,
    within,
    exec: (command, options) => base.exec(command, options),
    spawn: (argv, options) => base.spawn(argv, options),
    mayWrite(path) {
      const route = routeOf(path);
      return route ? route.mounted.mayWrite(inward(route, path)) : base.mayWrite(path);
    },
    async stat(path) {
      const real = await resolve(path);
      const [workspace, inner] = await holder(real);
      const found = await workspace.stat(inner);
      return found ?? (mountedBelow(real).length ? { type: "directory", size: 0, modified: 0 } : undefined);
    },
    async list(path) {
      const real = await resolve(path);
      const [workspace, inner] = await holder(real);
      const ways = mountedBelow(real).map(({ prefix }) => posix.relative(real, prefix).split("/")[0] as string);
      const own = ways.length && !(await workspace.stat(inner)) ? [] : await workspace.list(inner);
      const all = [
        ...own.filter(({ name }) => !ways.includes(name)),
        ...[...new Set(ways)].map((name) => ({ name, type: "directory" as const })),
      ];
      const hidden = await Promise.all(all.map(({ name }) => hides(posix.join(real, name))));
      return all.filter((_, at) => !hidden[at]);
    },
    async *read(path) {
      const [workspace, inner] = await holder(await resolve(path));
      yield* workspace.read(inner);
    },
    async write(path, bytes) {
      const [workspace, inner] = await holder(await resolve(path));
      await workspace.write(inner, bytes);
    },
    async remove(path) {
      const [workspace, inner] = await holder(posix.join(await resolve(posix.dirname(path)), posix.basename(path)));
      await workspace.remove(inner);
    },
  };
}

export function composite(base: Workspace, mounts: [string, Workspace][]): Workspace {
  const routes = mounts
    .map(([path, mounted]) => ({ prefix: posix.resolve(base.root, path), mounted }))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  const covering = routes.find(({ prefix }) => isUnder(base.root, prefix));
  if (covering)
    throw new SwornError("settings", `A mount at ${covering.prefix} would cover the workspace. Choose another path.`);
  const view = viewCache((walls, root): Workspace => {
    const walled = routes.map(({ prefix, mounted }) => ({
      prefix,
      mounted: mounted.within({ readOnly: walls.readOnly }),
    }));
    const within = (more: Walls, other = ".") => view(walls, more, posix.resolve(root, other));
    return viewOf(base.within(walls, root), walled, walls, within);
  });
  return view({}, {}, base.root);
}
