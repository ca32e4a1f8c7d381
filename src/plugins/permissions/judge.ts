import { dirname, relative } from "node:path";
import type { Call, Lane, Settings, Verdict, Walls } from "../../plugin/index.ts";
import { deniedReads, fixedPart, isGlob, isUnder, rulePatterns as patterns } from "../../plugin/walls.ts";
import { fitsPattern } from "../../rules/wildcard.ts";

/** `*` stands for anything, and a last ` *` for nothing too. */
const fits = (pattern: string, text: string): boolean =>
  fitsPattern(pattern, text) || (pattern.endsWith(" *") && fits(pattern.slice(0, -2), text));

const longest = (list: string[], test: (pattern: string) => boolean) =>
  list.filter(test).sort((a, b) => b.length - a.length)[0];

/** They reach no network whatever their arguments. */
const LOCAL = /^(cd|echo|printf|true|false|pwd|ls|cat|head|tail|grep|wc|tee|mkdir|sleep|test|\[)$/;

class Judgement {
  private readonly rules: NonNullable<Settings["permissions"]>;
  private readonly approved: Set<string>;
  private readonly walls: Walls = {};
  private readonly needs: { what: string; rule?: string; hint: string }[] = [];
  private denial?: string;
  /** The rule that asks about every use of this tool. A narrower rule may still allow one. */
  private readonly blanket?: string;

  constructor(
    private readonly call: Call,
    private readonly lane: Lane,
    private readonly settings: Settings,
  ) {
    this.rules = settings.permissions ?? {};
    this.approved = lane.session.state.rules;
    const { name } = call.tool;
    // What holds for bash holds for any tool that runs a command, such as the terminal.
    const names = call.access.command === undefined ? [name] : [name, "bash"];
    const named = (list: string[] = []) =>
      longest(list, (rule) => !rule.includes("(") && names.some((each) => fits(rule, each)));
    const [denied, asked, allowed] = [named(this.rules.deny), named(this.rules.ask), named(this.rules.allow)];
    if (denied) this.deny(denied);
    if (asked && asked.length >= (allowed?.length ?? 0) && !this.approved.has(name)) this.blanket = asked;
  }

  async verdict(): Promise<Verdict> {
    const { command, network, read = [], write = [], reason } = this.call.access;
    const hide = deniedReads(this.settings);
    if (hide.length) this.walls.hide = hide;
    if (command !== undefined) await this.command(command, Boolean(network));
    else if (this.blanket) this.ask(`use ${this.call.tool.name}`, this.call.tool.name);
    if (network && command === undefined) this.host(network);
    for (const path of read) await this.path("read", path);
    for (const path of write) await this.path("write", path);

    if (this.denial) return { decision: "deny", reason: this.denial };
    const walls = Object.keys(this.walls).length ? this.walls : undefined;
    if (!this.needs.length) return { decision: "allow", walls };
    const all = (key: "what" | "rule" | "hint") => [...new Set(this.needs.map((need) => need[key] ?? ""))];
    return {
      decision: "ask",
      reason: `It needs approval to ${all("what").join(" and ")}.${reason ? ` The model says: ${reason}` : ""}`,
      rules: all("rule").includes("") ? undefined : all("rule"),
      hint: all("hint").join(" "),
      walls,
    };
  }

  private get networkOpen(): boolean {
    return Boolean(this.settings.allowNetwork) || this.settings.sandbox === "danger-full-access";
  }

  private deny(rule: string): void {
    this.denial ??= `The user's settings deny this, by the rule ${rule}.`;
  }

  private ask(what: string, rule: string | undefined, flag?: string): void {
    const hint = flag ? `Allow it with ${flag}.` : "Allow it by a rule in the setting permissions.";
    this.needs.push({ what, rule, hint });
  }

  /**
   * A denial wins. Each `ask` holds until it is approved, unless a longer `allow` fits. To approve one grants nothing
   * else, since a project that is not trusted may have added it. `wide` is the test for the rules that restrict.
   */
  private allows(kind: string, what: string, exact: (pattern: string) => boolean, wide = exact): boolean {
    const denied = patterns(this.rules.deny, kind).find(wide);
    if (denied) this.deny(`${kind}(${denied})`);
    const [asks, approved] = [patterns(this.rules.ask, kind), patterns(this.approved, kind)];
    const allowed = longest(patterns(this.rules.allow, kind), exact);
    for (const pattern of asks.filter(wide))
      if (pattern.length >= (allowed?.length ?? 0) && !approved.includes(pattern))
        this.ask(what, `${kind}(${pattern})`);
    return Boolean(allowed) || approved.some((pattern) => !asks.includes(pattern) && exact(pattern));
  }

  private async command(text: string, network: boolean): Promise<void> {
    const restricts = (kind: string) =>
      patterns([...(this.rules.ask ?? []), ...(this.rules.deny ?? [])], kind).length > 0;
    const guarded = Boolean(this.blanket) || restricts("bash");
    const open = this.networkOpen || Boolean(this.lane.workspace.traits?.online);
    const closed = network && !open;
    if (closed) this.walls.network = true;
    const online = network || open;
    if (!guarded && !closed && !(online && restricts("network"))) return;

    const { takeApart, readings, patternFor } = await import("./commands.ts");
    const { commands, opaque } = takeApart(text);
    if (opaque && closed) this.ask("use the network", undefined, "--allow-network");
    else if (opaque) this.ask("run a line whose commands cannot be told in advance", undefined);
    for (const words of commands) {
      const exact = (pattern: string) => fits(pattern, words.join(" "));
      const wide = (pattern: string) => readings(words).some((reading) => fits(pattern, reading.join(" ")));
      const [run, reach, pattern] = [`run ${words[0]}`, "use the network", patternFor(words)];
      if (!this.allows("bash", run, exact, wide) && this.blanket) this.ask(run, `bash(${pattern})`);
      if (!online || LOCAL.test(words[0] ?? "")) continue;
      if (!this.allows("network", reach, exact, wide) && closed)
        this.ask(reach, `network(${pattern})`, "--allow-network");
    }
    // No command answers for this line, so no rule could.
    if (closed && commands.every(([program]) => LOCAL.test(program ?? "")))
      this.ask("use the network", undefined, "--allow-network");
    if (this.blanket && !commands.length) this.ask("run this line", undefined);
  }

  private host(target: true | string): void {
    const host = target !== true && URL.canParse(target) ? new URL(target).hostname.replace(/\.$/, "") : undefined;
    const [kind, name] = host ? ["host", host] : ["network", this.call.tool.name];
    const what = host ? `reach ${host}` : "use the network";
    const allowed = this.allows(kind, what, (pattern) => fits(pattern.toLowerCase(), name.toLowerCase()));
    this.walls.network = true;
    if (!allowed && !this.networkOpen)
      this.ask(what, name.includes("*") ? undefined : `${kind}(${name})`, "--allow-network");
  }

  private async path(kind: "read" | "write", path: string): Promise<void> {
    const { workspace } = this.lane;
    const real = await workspace.resolve(path);
    const covering = new Set<string>();
    for (const pattern of patterns([...Object.values(this.rules).flat(), ...this.approved], kind)) {
      const full = await workspace.resolve(pattern);
      const [against, subject] = /^[/~]/.test(pattern) ? [full, real] : [pattern, relative(workspace.root, real)];
      const { isMatch } = (await import("picomatch")).default;
      if (isUnder(real, full) || (subject && isMatch(subject, against, { dot: true }))) covering.add(pattern);
    }
    const opens = (folder: string) => workspace.within({ write: [folder] }).mayWrite(real);
    const outside = kind === "write" && !workspace.mayWrite(real);
    // A rule opens no more than --add-dir would, so one for a folder leaves the git hooks in it guarded.
    const allowed = this.allows(
      kind,
      `${kind} ${real}`,
      (pattern) => covering.has(pattern) && (!outside || opens(fixedPart(pattern))),
      (pattern) => covering.has(pattern),
    );
    if (!outside) return;
    if (!opens(real)) {
      const why = workspace.mayWrite(workspace.root) ? "the sandbox hides it" : "the workspace is read-only now";
      this.denial ??= `${real} cannot be written: ${why}.`;
      return;
    }
    this.walls.write = [...(this.walls.write ?? []), real];
    if (allowed) return;
    const parent = dirname(real);
    const tooWide = parent === "/" || parent === (await workspace.resolve("~"));
    const folder = tooWide || !opens(parent) || this.call.access.command !== undefined ? real : parent;
    this.ask(`write ${real}`, isGlob(folder) ? undefined : `write(${folder})`, `--add-dir ${folder}`);
  }
}

/** Inside the walls, only a rule asks. Past one, the user is asked unless a rule allows it. */
export const judge = (call: Call, lane: Lane, settings: Settings): Promise<Verdict> =>
  new Judgement(call, lane, settings).verdict();
