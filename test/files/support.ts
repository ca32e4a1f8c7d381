import { bodies, call, scratch } from "../support/index.ts";

/** A session whose scripted model makes one call, or just answers, each time that the test says so. */
export async function driven(files: Parameters<typeof scratch>[0] = {}, options: any = {}, before?: (box: any) => any) {
  const box = scratch(files);
  await before?.(box);
  const replies: any[] = [];
  const model = await box.model(() => replies.shift() ?? "done");
  const notices: string[] = [];
  const listen = (session: Awaited<ReturnType<typeof box.start>>) => {
    session.watch((update) => update.type === "notice" && notices.push(update.text));
    return session;
  };
  const agent = {
    box,
    model,
    notices,
    session: listen(await box.start(options)),
    async use(name: string, args: any = {}) {
      replies.push(call(name, args));
      await agent.session.send("go");
      return bodies(agent.session, "result").at(-1);
    },
    async resume() {
      await agent.session.close();
      agent.session = listen(await box.open(options));
    },
    /** Everything that the model is sent on one more turn. */
    async sent(): Promise<string> {
      await agent.session.send("hello");
      return agent.last();
    },
    last: (): string =>
      model.requests
        .at(-1)
        ?.body.messages.map(({ content }: any) => content ?? "")
        .join("\n"),
    /** Hides the whole conversation, as a summary does. */
    summarise() {
      const { context } = agent.session.main.state;
      const span = { from: context[0].seq, to: context[context.length - 1].seq, text: "A summary." };
      agent.session.main.append({ kind: "mask", body: { reason: "summary", span } });
    },
  };
  return agent;
}
