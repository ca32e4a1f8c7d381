// Google's application default credentials. The library keeps the token and renews it.
import { GoogleAuth } from "google-auth-library";
import { keyHeaders } from "../../plugin/exchange.ts";
import { type Host, messageOf, oncePer, oneLine } from "../../plugin/index.ts";

const signInOf = oncePer(
  ({ env }: Host) =>
    new GoogleAuth({
      scopes: "https://www.googleapis.com/auth/cloud-platform",
      projectId: env.GOOGLE_CLOUD_PROJECT,
      keyFilename: env.GOOGLE_APPLICATION_CREDENTIALS,
    }),
);

export async function authorise(host: Host) {
  const auth = signInOf(host);
  try {
    const token = (await auth.getAccessToken()) ?? "";
    return { headers: keyHeaders(token), secrets: [token] };
  } catch (error) {
    const fix = "Run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS.";
    throw new Error(`Google's sign-in failed (${oneLine(messageOf(error), 300)}). ${fix}`);
  }
}
