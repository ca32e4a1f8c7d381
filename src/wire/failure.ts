// The one place that says what a provider's error means: status and code first, then size, and wording last.
import type { Failure, FailureCode } from "../core/events.ts";
import { asText, type Fields, isObject, objectsIn, parseObject } from "./json.ts";

export interface Refusal {
  /** Absent for an error inside a stream. */
  status?: number;
  headers?: Record<string, string | string[] | undefined>;
  body: string;
  /** The request's estimated tokens over the context window. */
  fullness?: number;
  /** The time, for a `Retry-After` that is a date. */
  now?: number;
}

const LONGEST_MESSAGE = 1_000;

/** Codes, in lower case and without punctuation, in order of precedence. */
const CODES: [FailureCode, string][] = [
  ["quota", "insufficientquota insufficientbalance insufficientcredits billingerror billinghardlimitreached"],
  ["quota", "billingnotactive usagelimitreached exceededcurrentquotaerror enforcedspendlimitreached"],
  ["overflow", "contextlengthexceeded contextwindowexceeded exceedcontextsizeerror modelcontextwindowexceeded"],
  ["overflow", "requesttoolarge"],
  ["rate_limited", "ratelimitexceeded ratelimiterror throttlingexception resourceexhausted toomanyrequests"],
  ["auth", "invalidapikey apikeyinvalid authenticationerror permissionerror unauthenticated permissiondenied"],
  ["auth", "accessdeniedexception"],
  ["image_refused", "invalidimage invalidimageformat invalidimageurl invalidbase64image imageparseerror imagetoolarge"],
  ["image_refused", "imagetoosmall imagecontentpolicyviolation invalidimagemode imagefiletoolarge emptyimagefile"],
  ["image_refused", "unsupportedimagemediatype imagedimensionstoolarge mediaprocessingfailed"],
  ["bad_request", "biopolicy dataresidencymismatch"],
  ["reasoning_refused", "invalidencryptedcontent thinkingsignatureinvalid"],
];
/** What a passing failure is when the server says that another try is in vain, as OpenAI's and Anthropic's can. */
const FOR_GOOD: { [C in FailureCode]?: FailureCode } = { rate_limited: "quota", server: "bad_request" };
const INVALID = /^(invalid(requesterror|argument|prompt)|validationexception|badrequesterror|notfounderror)$/;

const OVERFLOW =
  /context[ _-]?(length|window|size|limit)|(prompt|input)( is)? too (long|large)|maximum prompt length|input token count|token limit|reduce the length|range of input length|too large for model/i;
const OUTPUT_CAP = /max_?(completion_|output_|new_)?tokens|in the (completion|output)|output tokens/i;
const TOO_MUCH = /too (large|big|high)|exceed|maximum|at most|less than|valid range|>|<=/i;
const REASONING =
  /thought.?signature|signature.*thinking|thinking.*(signature|block)|encrypted.content|type .reasoning./i;
const SPENT = /credit balance|insufficient (balance|credits|funds)|out of credits/i;

export function classify(refusal: Refusal): Failure {
  const { status, body } = refusal;
  // Google wraps its error in a list.
  const root = parseObject(body.trim().replace(/^\[([\s\S]*)\]$/, "$1"));
  const error = isObject(root?.error) ? root.error : (root ?? {});
  const details = isObject(error.details) ? [error.details] : objectsIn(error.details);
  // A gateway passes on the words of the provider behind it.
  const passedOn = isObject(error.metadata) ? asText(error.metadata.raw) : "";
  const said = `${asText(error.message) || asText(root?.error) || asText(error.detail) || body} ${passedOn}`;
  const words = said
    .slice(0, 4 * LONGEST_MESSAGE)
    .replace(/\s+/g, " ")
    .trim();

  const named = [error.code, error.type, error.status, asText(refusal.headers?.["x-amzn-errortype"]).split(":")[0]];
  const codes = [...named, ...details.flatMap((detail) => [detail.reason, detail.error_code])].map((code) =>
    asText(code)
      .toLowerCase()
      .replace(/[^a-z]/g, ""),
  );
  const usual = codeFor(status ?? statusWithin(error, codes), codes, words, details, refusal);
  const code = (refusal.headers?.["x-should-retry"] === "false" && FOR_GOOD[usual]) || usual;
  const lead = status ? `The provider answered ${status}` : "The provider reported an error";
  const message = words ? `${lead}: ${words.slice(0, LONGEST_MESSAGE)}` : `${lead}, and gave no reason.`;
  // A gateway that gave up waiting cannot say whether the work was done.
  const accepted = status === undefined || status === 504 || status === 524;
  return { code, message, accepted, status, retryAfterMs: waitFor(refusal, details) };
}

function statusWithin(error: Fields, codes: string[]): number {
  const status = Number(error.code);
  if (status >= 400 && status < 600) return status;
  return codes.some((code) => INVALID.test(code)) ? 400 : 500;
}

function codeFor(status: number, codes: string[], words: string, details: Fields[], refusal: Refusal): FailureCode {
  const byCode = CODES.find(([, names]) => names.split(" ").some((name) => codes.includes(name)))?.[0];
  if (status === 402 || byCode === "quota") return "quota";
  if (status === 429) {
    const limits = details.flatMap((detail) => objectsIn(detail.violations));
    return limits.some(({ quotaId }) => asText(quotaId).includes("PerDay")) ? "quota" : "rate_limited";
  }
  if (status === 401) return "auth";
  if (byCode) return byCode === "overflow" && blamesOutput(words) ? "output_limit" : byCode;
  if (status === 403) return "auth";
  if (status === 408) return "timeout";
  // An error in a stream may have neither status nor code.
  if (refusal.status === undefined && OVERFLOW.test(words)) return blamesOutput(words) ? "output_limit" : "overflow";
  if (status === 409 || (status >= 500 && status !== 501)) return "server";
  if (status === 404 && /image input/i.test(words)) return "image_refused";
  if (![400, 413, 422].includes(status)) return "bad_request";

  if (blamesOutput(words)) return "output_limit";
  const { fullness = 0 } = refusal;
  if (status === 413 && !codes.some(Boolean)) return "overflow";
  if (fullness > 1 && !words) return "overflow";
  if (/token/i.test(words) && (fullness > 0.9 || countsTooMany(words))) return "overflow";
  if (REASONING.test(words)) return "reasoning_refused";
  if (/(?<![a-z])(image|vision|multimodal)/i.test(words)) return "image_refused";
  if (OVERFLOW.test(words)) return "overflow";
  return SPENT.test(words) ? "quota" : "bad_request";
}

const ungrouped = (words: string) => words.replace(/(?<=\d),(?=\d{3})/g, "");

/** Two large counts and a comparison tell of an overflow in any wording. */
const countsTooMany = (words: string): boolean =>
  !OUTPUT_CAP.test(words) &&
  /exceed|too |over|limit|max|more than|longer|only|>/i.test(words) &&
  new Set(ungrouped(words).match(/(?<![\w.[-])\d{4,8}(?![\w\]])/g)).size > 1;

/** Whether a lower output cap would do, because the input fits by itself. */
function blamesOutput(words: string): boolean {
  if (!OUTPUT_CAP.test(words) || !TOO_MUCH.test(words) || /unsupported|not supported/i.test(words)) return false;
  const plain = ungrouped(words);
  const input = /(\d+) (?:in the messages|in your prompt|of text input|input tokens|\+)/.exec(plain)?.[1];
  const limit = /(?:context length (?:is|of)|>) (\d+)/.exec(plain)?.[1];
  return !(Number(input) > 0.9 * Number(limit));
}

/** A value that makes no sense is no advice, and the usual backoff applies. */
function waitFor({ headers = {}, now }: Refusal, details: Fields[]): number | undefined {
  const after = asText(headers["retry-after"]);
  const waits = [
    Number(headers["retry-after-ms"]),
    Number(after) * 1000,
    after.endsWith("GMT") ? Date.parse(after) - (Date.parse(asText(headers.date)) || Number(now)) : 0,
    ...details.map(({ retryDelay }) => Number.parseFloat(asText(retryDelay)) * 1000),
  ];
  const wait = waits.find((ms) => ms > 0 && Number.isFinite(ms));
  return wait && Math.ceil(wait);
}
