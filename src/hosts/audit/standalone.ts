// The entry of sworn-verify.mjs: the verifier as one file, which needs only Node.
import { parseArgs } from "node:util";
import { codeOf, messageOf, SwornError } from "../../core/errors.ts";
import { primitives } from "../../plugin/primitives.ts";
import { verifyFile } from "../../verify/file.ts";
import { present, readInput, readTrust, requiredClaims } from "./check.ts";
import { openRepository } from "./repository.ts";

const USAGE = `Usage: node sworn-verify.mjs FILE --trust FILE [--require CLAIM] [--commit REV] [--json]

Checks a Sworn bundle, record or proof against the keys in your trust file.`;

async function main(): Promise<number> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      trust: { type: "string" },
      require: { type: "string", multiple: true },
      commit: { type: "string" },
      json: { type: "boolean" },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    return 0;
  }
  const [file, ...more] = positionals;
  if (!file || more.length || !values.trust) throw new SwornError("usage", USAGE);
  const required = requiredClaims(values.require);
  const repository = await openRepository(process.cwd(), values.commit);
  const report = await verifyFile(readInput(file), readTrust(values.trust), primitives, { repository });
  const { text, status } = present(report, { required, trustFile: values.trust, json: values.json });
  console.log(text);
  return status;
}

process.exitCode = await main().catch((error) => {
  console.error(messageOf(error));
  return /^(usage|settings|ERR_PARSE_ARGS)/.test(codeOf(error) ?? "") ? 2 : 1;
});
