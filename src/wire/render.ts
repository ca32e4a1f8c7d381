import type { Item } from "../core/context.ts";
import { SwornError } from "../core/errors.ts";
import type { Image } from "../core/events.ts";
import type { LaneState } from "../core/lane.ts";
import type { Route } from "../core/route.ts";
import type { Codec, Frame, Rendered, RenderServices, RequestOptions, Role, WireImage, WireMessage } from "./codec.ts";
import { codecFor } from "./codec.ts";
import { encoder, Pages } from "./pages.ts";
import { type Projected, Projection } from "./project.ts";

/** What a request is made from. A change in any of these starts the body afresh. */
interface Source {
  context: readonly Item[];
  route: Route;
  setup: LaneState["setup"];
}

/** Where a body has got to. */
interface Position {
  last?: Role;
  images: number;
  imageBytes: number;
}

/** The start of the body, which later requests share. */
interface Prefix extends Source {
  codec: Codec;
  frame: Frame;
  projection: Projection;
  pages: Pages;
  items: number;
  position: Position;
}

const hasImages = (message: Projected): boolean =>
  message.role === "results"
    ? message.results.some(({ images }) => images.length > 0)
    : message.role === "user" && message.images.length > 0;

/** Builds one lane's requests. Each message is serialised and hashed once between rewrites. */
export class Renderer {
  #prefix?: Prefix;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly services: RenderServices) {}

  /** The request for the lane as it is at this call, whatever happens to the lane meanwhile. */
  render({ context, route, setup }: LaneState, options: RequestOptions = {}): Promise<Rendered> {
    if (!route) return Promise.reject(new SwornError("invalid", "A request needs a route, and none is recorded."));
    const items = context.length;
    const rendered = this.#queue.then(() => this.#render({ context, route, setup }, items, options));
    // A failure can leave the prefix half extended.
    this.#queue = rendered.catch(() => (this.#prefix = undefined));
    return rendered;
  }

  async #render(source: Source, items: number, { aside, maxOutput }: RequestOptions): Promise<Rendered> {
    const old = this.#prefix;
    const fits = old?.context === source.context && old.route === source.route && old.setup === source.setup;
    const prefix = fits && old.items <= items ? old : await this.#start(source);
    this.#prefix = prefix;
    const { codec, frame, projection, pages } = prefix;

    const settled: Projected[] = [];
    for (const item of source.context.slice(prefix.items, items)) projection.add(item, settled);
    prefix.items = items;
    await this.#write(prefix, settled, prefix.position, (text) => pages.write(text));

    const position = { ...prefix.position };
    let rest = "";
    await this.#write(prefix, projection.ending(aside !== undefined), position, (text) => (rest += text));
    if (position.last && position.last !== "assistant") rest += codec.mark?.(frame) ?? "";
    if (aside !== undefined) {
      rest += codec.message({ role: "user", text: aside.trim() ? aside : "(empty)", images: [] }, position.last, frame);
    }
    // An aside, such as a request for a summary, is not the answer that the schema describes.
    const asked = aside === undefined ? frame : { ...frame, route: { ...frame.route, outputSchema: undefined } };
    const tail = encoder.encode(rest + codec.close(asked, maxOutput));

    const shared = pages.length;
    const bytes = shared + tail.length;
    const digest = (salt: string) => {
      const hasher = pages.hasher(salt, shared);
      hasher.update(tail);
      return this.services.primitives.toBase64(hasher.digest());
    };
    return {
      body: [...pages.views(), tail],
      bytes,
      textBytes: bytes - position.imageBytes,
      images: position.images,
      digest,
    };
  }

  async #start(source: Source): Promise<Prefix> {
    const { route, setup } = source;
    const codec = await codecFor(route.api, this.services.codecs);
    const sections = setup?.body.sections.map(({ text }) => text).filter((text) => text.trim()) ?? [];
    const frame = { route, system: sections.join("\n\n"), tools: setup?.body.tools ?? [] };
    const pages = new Pages(this.services.primitives);
    pages.write(codec.open(frame));
    const projection = new Projection(route, setup?.seq, codec.callIds);
    return { ...source, codec, frame, projection, pages, items: 0, position: { images: 0, imageBytes: 0 } };
  }

  async #write({ codec, frame }: Prefix, messages: Projected[], position: Position, out: (text: string) => unknown) {
    for (const message of messages) {
      const loaded = hasImages(message) ? await this.#withImages(message, position) : (message as WireMessage);
      out(codec.message(loaded, position.last, frame));
      position.last = message.role;
    }
  }

  async #withImages(message: Projected, position: Position): Promise<WireMessage> {
    const read = async (image: Image): Promise<WireImage> => {
      const base64 = this.services.primitives.toBase64(await this.services.readBlob(image));
      position.images++;
      position.imageBytes += base64.length;
      return { mediaType: image.mediaType, base64 };
    };
    const load = async <T extends { images: Image[] }>(holder: T) => ({
      ...holder,
      images: await Promise.all(holder.images.map(read)),
    });
    if (message.role === "results") return { ...message, results: await Promise.all(message.results.map(load)) };
    return message.role === "user" ? load(message) : message;
  }
}
