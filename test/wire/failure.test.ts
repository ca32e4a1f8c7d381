import { expect, test } from "vitest";
import { classify } from "../../src/wire/index.ts";

const error = (message: string, more = {}) => JSON.stringify({ error: { message, ...more } });
const INVALID = { type: "invalid_request_error" };

test.each([
  [429, error("Too many tokens, please wait before trying again."), "rate_limited"],
  [429, error("Input exceeds the context window of your tier"), "rate_limited"],
  [
    413,
    error("Request too large on tokens per minute: Limit 6000, Requested 9000", { code: "rate_limit_exceeded" }),
    "rate_limited",
  ],
  [429, error("You exceeded your current quota", { code: "insufficient_quota" }), "quota"],
  [
    429,
    `[${error("Quota exceeded", { details: [{ violations: [{ quotaId: "RequestsPerDayPerProject" }] }] })}]`,
    "quota",
  ],
  [402, "", "quota"],
  [400, error("Your credit balance is too low to access the API.", INVALID), "quota"],
  [400, "", "bad_request"],
  [400, error("Request too large", { code: "plugin_request_too_large" }), "bad_request"],
  [413, error("Request too large", { code: "plugin_request_too_large" }), "bad_request"],
  [
    400,
    error("Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens'.", INVALID),
    "bad_request",
  ],
  [400, error("Invalid token in messages[1204].content for model acme-20250514, max 64", INVALID), "bad_request"],
  [404, error("The model does not exist"), "bad_request"],
  [400, error("Nope", { code: "context_length_exceeded" }), "overflow"],
  [400, error("prompt is too long: 213462 tokens > 200000 maximum", INVALID), "overflow"],
  [400, error("The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)"), "overflow"],
  [400, '{"message":"Input is too long for requested model."}', "overflow"],
  [400, error("You sent 140,112 tokens but we only take 131,072"), "overflow"],
  [413, "<html>Request Entity Too Large</html>", "overflow"],
  [413, error("Request exceeds the maximum size", { type: "request_too_large" }), "overflow"],
  [400, error("Provider returned error", { metadata: { raw: "prompt is too long" } }), "overflow"],
  [
    400,
    error(
      "maximum context length is 8192 tokens. However, you requested 9500 tokens (9000 in the messages, 500 in the completion)",
    ),
    "overflow",
  ],
  [
    400,
    error(
      "maximum context length is 8192 tokens. However, you requested 9000 tokens (1000 in the messages, 8000 in the completion)",
      { code: "context_length_exceeded" },
    ),
    "output_limit",
  ],
  [
    400,
    error(
      "maximum context length is 65536 tokens. However, you requested about 77000 tokens (13000 of text input, 64000 in the output)",
    ),
    "output_limit",
  ],
  [
    400,
    error("max_tokens: 64000 > 8192, which is the maximum allowed number of output tokens", INVALID),
    "output_limit",
  ],
  [400, error("messages.1.content.0: Invalid `signature` in `thinking` block", INVALID), "reasoning_refused"],
  [400, error("Corrupted thought signature."), "reasoning_refused"],
  [400, error("Nope", { code: "invalid_encrypted_content" }), "reasoning_refused"],
  [400, error("Could not process image", INVALID), "image_refused"],
  [400, error("unknown variant `image_url`, expected `text`"), "image_refused"],
  [404, error("No endpoints found that support image input"), "image_refused"],
  [400, error("API key not valid.", { details: [{ reason: "API_KEY_INVALID" }] }), "auth"],
  [401, "", "auth"],
  [403, error("Forbidden"), "auth"],
  [408, "", "timeout"],
  [500, error("The context length service is down"), "server"],
  [529, error("Overloaded", { type: "overloaded_error" }), "server"],
])("%i %s is %s", (status, body, code) => {
  expect(classify({ status, body })).toMatchObject({ code, status, accepted: false });
});

test("the request's own size decides where the words do not", () => {
  const codeAt = (fullness: number, body: string) => classify({ status: 400, body, fullness }).code;
  expect([0.2, 0.95].map((fullness) => codeAt(fullness, error("That is a lot of tokens")))).toEqual([
    "bad_request",
    "overflow",
  ]);
  expect([0.95, 1.2].map((fullness) => codeAt(fullness, ""))).toEqual(["bad_request", "overflow"]);
});

test.each([
  [{ "retry-after": "4" }, 4000],
  [{ "retry-after": "4", "retry-after-ms": "3500" }, 3500],
  [{ "retry-after": "Thu, 01 Jan 1970 00:01:00 GMT" }, 59_000],
  [{ "retry-after": "Thu, 01 Jan 1970 00:01:00 GMT", date: "Thu, 01 Jan 1970 00:00:50 GMT" }, 10_000],
  [{ "retry-after": "soonish GMT" }, undefined],
  [{ "retry-after": "-5" }, undefined],
])("%j asks for a wait of %s ms", (headers, wait) => {
  expect(classify({ status: 429, headers, body: "", now: 1000 }).retryAfterMs).toBe(wait);
});

test("codes that the vendors' SDKs list, and their header against retries", () => {
  const codeOf = (more: object, rest = {}) => classify({ body: error("No.", more), ...rest }).code;
  expect(codeOf({ code: "unsupported_image_media_type" })).toBe("image_refused");
  expect(codeOf({ code: "bio_policy" })).toBe("bad_request");
  expect(codeOf({ details: { error_code: "media_processing_failed" } }, { status: 400 })).toBe("image_refused");
  expect(codeOf({}, { status: 429, headers: { "x-should-retry": "false" } })).toBe("quota");
  expect(codeOf({}, { status: 500, headers: { "x-should-retry": "false" } })).toBe("bad_request");
});
