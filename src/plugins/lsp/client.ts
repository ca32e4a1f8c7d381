// One running language server, kept in step with the files.
import { extname } from "node:path";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import { createMessageConnection, ErrorCodes, type MessageConnection } from "vscode-jsonrpc/node";
import type { Diagnostic } from "vscode-languageserver-types";
import { readText } from "../../plugin/documents.ts";
import { messageOf, type Process, SwornError, type Workspace } from "../../plugin/index.ts";
import { serial } from "../../plugin/serial.ts";
import { type Launch, output, type Server } from "./servers.ts";
import { TSSERVER, tsserverDiagnostics } from "./tsserver.ts";

const MAX_OPEN = 20;
const MAX_FILE = 4 * 2 ** 20;
const MAX_CHANGES = 2000;
const CREATED = 1;

const CAPABILITIES = {
  textDocument: {
    publishDiagnostics: { versionSupport: true },
    diagnostic: { dynamicRegistration: true },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
    hover: { contentFormat: ["markdown", "plaintext"] },
  },
  workspace: { configuration: true, workspaceFolders: true, didChangeWatchedFiles: { dynamicRegistration: true } },
};

interface Document {
  uri: string;
  text: string;
  version: number;
  /** What the server says of this version without being asked. */
  published: Promise<Diagnostic[]>;
  publish(diagnostics: Diagnostic[]): void;
}

export class Client {
  ended = false;
  private readonly connection: MessageConnection;
  private readonly failure: Promise<never>;
  private readonly ready: Promise<string[]>;
  /** By real path. The most recently used is last. */
  private readonly documents = new Map<string, Document>();
  private readonly inOrder = serial();
  private caughtUp = Date.now();
  private behind = false;

  constructor(
    private readonly server: Server,
    readonly workspace: Workspace,
    launch: Launch,
    private readonly process: Process,
  ) {
    // A failed write means that the server has ended, which `failure` reports.
    const input = new Writable({
      write: (chunk, _, done) =>
        void process.write(chunk).then(
          () => done(),
          () => done(),
        ),
    });
    this.connection = createMessageConnection(Readable.from(process.stdout), input);
    this.connection.onRequest((method, parameters) => {
      if (method !== "workspace/configuration") return null;
      const { items } = parameters as { items: { section?: string }[] };
      return items.map(({ section = "" }) => launch.settings?.[section] ?? null);
    });
    this.connection.onNotification("textDocument/publishDiagnostics", ({ uri, version, diagnostics }) => {
      for (const document of this.documents.values())
        if (
          decodeURIComponent(document.uri) === decodeURIComponent(uri) &&
          (version ?? document.version) === document.version
        )
          document.publish(diagnostics);
    });
    this.connection.listen();
    this.failure = this.lastWords();
    this.ready = this.initialize(launch);
    for (const promise of [this.failure, this.ready]) promise.catch(() => {}); // Each request reports them.
  }

  request<T>(method: string, parameters: object): Promise<T> {
    const send = async () => this.connection.sendRequest<T>(method, parameters);
    return Promise.race([this.failure, send().catch((error) => (this.ended ? this.failure : Promise.reject(error)))]);
  }

  async diagnostics(path: string): Promise<Diagnostic[]> {
    const { uri, published } = await this.open(path);
    if ((await this.ready).includes(TSSERVER)) return tsserverDiagnostics(this, uri);
    try {
      return (await this.request<{ items: Diagnostic[] }>("textDocument/diagnostic", { textDocument: { uri } })).items;
    } catch (error) {
      if ((error as { code?: number }).code !== ErrorCodes.MethodNotFound) throw error;
      return Promise.race([published, this.failure]);
    }
  }

  /** Shows the server this file as it is now, and whatever else has changed. */
  open(path: string): Promise<Document> {
    return this.inOrder(async () => {
      await this.ready;
      if (this.ended) await this.failure;
      if (this.behind) await this.catchUp();
      const real = await this.workspace.resolve(path);
      return this.show(real, await readText(this.workspace, real, MAX_FILE));
    });
  }

  filesMayHaveChanged(): void {
    this.behind = true;
  }

  close(): Promise<void> {
    return this.process.kill();
  }

  private notify(method: string, parameters: object): Promise<void> {
    return this.connection.sendNotification(method, parameters);
  }

  /** Resolves to the commands that the server offers. */
  private async initialize({ options }: Launch): Promise<string[]> {
    const uri = pathToFileURL(this.workspace.root).href;
    type Answer = { capabilities: { executeCommandProvider?: { commands: string[] } } };
    const { capabilities } = await this.request<Answer>("initialize", {
      // It cannot see this process from inside the sandbox, and would take it for dead.
      processId: null,
      rootUri: uri,
      workspaceFolders: [{ uri, name: "workspace" }],
      capabilities: CAPABILITIES,
      initializationOptions: options,
    });
    await this.notify("initialized", {});
    await this.notify("workspace/didChangeConfiguration", { settings: null });
    return capabilities.executeCommandProvider?.commands ?? [];
  }

  private async show(path: string, text: string): Promise<Document> {
    const old = this.documents.get(path);
    const [uri, version] = [pathToFileURL(path).href, (old?.version ?? 0) + 1];
    const document = { uri, version, text } as Document;
    document.published = new Promise((resolve) => Object.assign(document, { publish: resolve }));
    void document.published.then(old?.publish);
    this.documents.delete(path);
    this.documents.set(path, document);
    const languageId = this.server.languages[extname(path).toLowerCase()];
    if (old)
      await this.notify("textDocument/didChange", { textDocument: { uri, version }, contentChanges: [{ text }] });
    else await this.notify("textDocument/didOpen", { textDocument: { uri, version, languageId, text } });
    for (const oldest of [...this.documents.keys()].slice(0, -MAX_OPEN)) await this.forget(oldest);
    return document;
  }

  private async forget(path: string): Promise<void> {
    const uri = this.documents.get(path)?.uri;
    this.documents.delete(path);
    await this.notify("textDocument/didClose", { textDocument: { uri } });
    await this.notify("workspace/didChangeWatchedFiles", { changes: [{ uri, type: CREATED }] });
  }

  /** A server never rereads a file that is open, and many watch no others. A changed folder tells of a removal. */
  private async catchUp(): Promise<void> {
    const minutes = Math.ceil((Date.now() - this.caughtUp) / 60_000) + 1;
    this.behind = false;
    this.caughtUp = Date.now();
    for (const [path, { text }] of [...this.documents]) {
      const now = await readText(this.workspace, path, MAX_FILE).catch(() => undefined);
      if (now === undefined) await this.forget(path);
      else if (now !== text) await this.show(path, now);
    }
    const skipped = `\\( -name .git -o -name node_modules -o -name __pycache__ \\) -prune`;
    const found = await output(this.workspace, `find "$PWD" ${skipped} -o -cmin -${minutes} -print0 2>/dev/null`);
    const paths = found.split("\0").filter((path) => path && !this.documents.has(path));
    const changes = paths.slice(0, MAX_CHANGES).map((path) => ({ uri: pathToFileURL(path).href, type: CREATED }));
    if (changes.length) await this.notify("workspace/didChangeWatchedFiles", { changes });
  }

  private async lastWords(): Promise<never> {
    let said = "";
    try {
      for await (const chunk of this.process.stderr) said = (said + Buffer.from(chunk)).slice(-500);
    } catch (error) {
      said = messageOf(error);
    }
    const code = await this.process.exited;
    this.ended = true;
    this.connection.dispose();
    throw new SwornError(
      "unavailable",
      `${this.server.command[0]} ended with exit code ${code}. ${said.trim()}`.trim(),
    );
  }
}
