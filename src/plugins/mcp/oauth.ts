// A sign-in to one server. Tokens are kept in Sworn's data, by the server's URL, so no other address is sent them.
import { hash, randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  auth,
  ClientCredentialsProvider,
  computeScopeUnion,
  IssuerMismatchError,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  PrivateKeyJwtProvider,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import { plainFetch } from "../../plugin/fetch.ts";
import type { Paths } from "../../plugin/index.ts";
import { replaceFile } from "../../plugin/own-file.ts";
import { listenForCallback } from "./callback.ts";
import type { ServerConfig } from "./config.ts";

interface Saved {
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
  redirectUrl?: string;
  discovery?: OAuthDiscoveryState;
  /** What the server has asked for so far. */
  scope?: string;
}

/** A server of the 2025-03-26 protocol signs users in itself, and may name a path of its own as the issuer. */
function issuesForItself(error: unknown, serverUrl: string): boolean {
  if (!(error instanceof IssuerMismatchError) || error.kind !== "metadata") return false;
  const root = new URL("/", serverUrl).href;
  return [root, root.slice(0, -1)].includes(error.expected ?? "") && error.received?.startsWith(root) === true;
}

export class Account {
  /** The server's last answer was a demand to sign in. */
  refused = false;
  private challenge: { scope?: string; resourceMetadataUrl?: URL } = {};
  private readonly file: string;

  constructor(
    private readonly config: ServerConfig,
    paths: Paths,
  ) {
    this.file = join(paths.data, "mcp", `${hash("sha256", config.url ?? "").slice(0, 32)}.json`);
  }

  /** Read each time, since another process may have signed in or refreshed the token. */
  private get saved(): Saved {
    return existsSync(this.file) ? JSON.parse(readFileSync(this.file, "utf8")) : {};
  }

  private save(change: Saved): void {
    replaceFile(this.file, JSON.stringify({ ...this.saved, ...change }));
  }

  challenged(challenge: Account["challenge"]): void {
    this.refused = true;
    this.challenge = challenge;
    const { tokens, scope } = this.saved;
    if (tokens && challenge.scope) this.save({ scope: computeScopeUnion(scope, tokens.scope, challenge.scope) });
  }

  /** For a connection. It refreshes tokens, and never opens a browser. */
  provider(): OAuthClientProvider | undefined {
    const { grant, clientId = "", clientSecret = "", privateKey, algorithm = "ES256", scope } = this.config.oauth;
    if (grant !== "client_credentials") return this.saved.tokens && this.codeProvider(() => {});
    return privateKey
      ? new PrivateKeyJwtProvider({ clientId, privateKey, algorithm, scope })
      : new ClientCredentialsProvider({ clientId, clientSecret, scope });
  }

  private codeProvider(redirect: (url: URL) => void, state?: string): OAuthClientProvider {
    const { clientId, clientSecret, clientMetadataUrl } = this.config.oauth;
    const { redirectUrl = "" } = this.saved;
    let verifier = "";
    return {
      redirectUrl,
      clientMetadataUrl,
      clientMetadata: {
        client_name: "Sworn",
        redirect_uris: [redirectUrl],
        grant_types: ["authorization_code", "refresh_token"],
        response_types: ["code"],
      },
      state: () => state ?? "",
      clientInformation: () => (clientId ? { client_id: clientId, client_secret: clientSecret } : this.saved.client),
      saveClientInformation: (client) => void (clientId || this.save({ client })),
      tokens: () => this.saved.tokens,
      saveTokens: (tokens) => this.save({ tokens }),
      redirectToAuthorization: redirect,
      codeVerifier: () => verifier,
      saveCodeVerifier(made) {
        verifier = made;
      },
      discoveryState: () => this.saved.discovery,
      saveDiscoveryState: (discovery) => this.save({ discovery }),
      invalidateCredentials: (what) => {
        for (const part of ["client", "tokens", "discovery"])
          if (what === "all" || what === part) this.save({ [part]: undefined });
      },
    };
  }

  /** The authorization code flow, with PKCE and a callback on this machine's loopback. */
  async signIn(show: (url: URL) => void): Promise<void> {
    const { url: serverUrl = "", oauth } = this.config;
    const state = randomBytes(24).toString("base64url");
    const callback = await listenForCallback(oauth.callbackPort ?? 0, state);
    try {
      // A registration names its callback's port, so another port needs a new one.
      if (this.saved.redirectUrl !== callback.url) this.save({ redirectUrl: callback.url, client: undefined });
      this.save({ discovery: undefined });
      const provider = this.codeProvider(show, state);
      const scope = computeScopeUnion(oauth.scope, this.saved.scope, this.challenge.scope);
      const options = {
        serverUrl,
        scope,
        resourceMetadataUrl: this.challenge.resourceMetadataUrl,
        fetchFn: plainFetch,
      };
      const begin = (skipIssuerMetadataValidation: boolean) =>
        auth(provider, { ...options, forceReauthorization: true, skipIssuerMetadataValidation });
      await begin(false).catch((error) => (issuesForItself(error, serverUrl) ? begin(true) : Promise.reject(error)));
      await auth(provider, { ...options, ...(await callback.answer) });
      this.refused = false;
    } finally {
      callback.close();
    }
  }

  signOut(): void {
    rmSync(this.file, { force: true });
  }
}
