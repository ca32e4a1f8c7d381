// The app that `sworn web` serves.
import { buildDocument } from "./page.mjs";

export default (folder) =>
  buildDocument({
    file: `${folder}/web.html`,
    title: "Sworn",
    input: "src/hosts/web/client/main.tsx",
    styles: "web/client/app.css",
    connect: "'self'",
  });
