// Where the user is, kept after the `#` so that reload, back and a second tab all work.
import { useEffect, useState } from "preact/hooks";

export interface Route {
  session?: string;
  tab?: string;
  /** The one turn whose changes are shown. */
  turn?: string;
  /** The folder of a session that is about to start. */
  cwd?: string;
}

export const hrefOf = (route: Route): string =>
  `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;

export const go = (route: Route): void => location.assign(hrefOf(route));

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener("hashchange", () => setHash(location.hash)), []);
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}
