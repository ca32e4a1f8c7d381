// What is typed and not yet sent. It is kept outside the components, so that no change of tab or reload loses it.

export interface Attached {
  name: string;
  base64: string;
}

export async function attachment(file: Blob, name = "image"): Promise<Attached> {
  const reader = new FileReader();
  await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror }).readAsDataURL(file));
  return { name, base64: String(reader.result).replace(/^[^,]*,/, "") };
}

export class Draft {
  text = "";
  images: Attached[] = [];

  constructor(
    private readonly key: string,
    private readonly onChange: () => void,
  ) {
    this.text = sessionStorage.getItem(`${key} text`) ?? "";
    this.images = JSON.parse(sessionStorage.getItem(`${key} images`) ?? "[]");
  }

  set(text: string, images = this.images): void {
    this.keep("text", text);
    if (images !== this.images) this.keep("images", JSON.stringify(images));
    Object.assign(this, { text, images });
    this.onChange();
  }

  /** Puts something back, ahead of what has been typed since. */
  restore(text: string, images: Attached[] = []): void {
    this.set([text, this.text].filter(Boolean).join("\n\n"), [...images, ...this.images]);
  }

  private keep(part: string, value: string): void {
    try {
      sessionStorage.setItem(`${this.key} ${part}`, value);
    } catch {
      sessionStorage.removeItem(`${this.key} ${part}`); // past the browser's quota, it lives only in memory
    }
  }
}
