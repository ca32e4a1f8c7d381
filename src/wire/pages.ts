import type { Hasher, Primitives } from "../proof/primitives.ts";

const FIRST_PAGE = 16 * 1024;
const LARGEST_PAGE = 4 * 1024 * 1024;
export const encoder = new TextEncoder();

/** Bytes that only grow, in a few large buffers. Nothing is copied or changed once written, so old views stay valid. */
export class Pages {
  length = 0;
  readonly #full: Uint8Array[] = [];
  #page = new Uint8Array(FIRST_PAGE);
  #used = 0;
  #midstate?: { salt: string; hasher: Hasher; length: number };

  constructor(private readonly primitives: Primitives) {}

  write(text: string): void {
    for (let rest = text; ; ) {
      const { read, written } = encoder.encodeInto(rest, this.#page.subarray(this.#used));
      this.#used += written;
      this.length += written;
      if (read === rest.length) return;
      rest = rest.slice(read);
      this.#full.push(this.#page.subarray(0, this.#used));
      this.#page = new Uint8Array(Math.min(this.#page.length * 4, LARGEST_PAGE));
      this.#used = 0;
    }
  }

  views(): Uint8Array[] {
    return [...this.#full, this.#page.subarray(0, this.#used)];
  }

  /** A hasher that has taken the salt and the first `length` bytes. Only bytes that are new under this salt are hashed. */
  hasher(salt: string, length: number): Hasher {
    if (this.#midstate?.salt !== salt || this.#midstate.length > length) {
      this.#midstate = { salt, hasher: this.primitives.hasher(), length: 0 };
      this.#midstate.hasher.update(salt);
    }
    const state = this.#midstate;
    let start = 0;
    for (const view of this.views()) {
      const end = Math.min(start + view.length, length);
      if (end > state.length) {
        state.hasher.update(view.subarray(state.length - start, end - start));
        state.length = end;
      }
      start += view.length;
    }
    return state.hasher.copy();
  }
}
