#!/bin/bash
# Real toolchains inside the sandbox, and its tests again under bubblewrap.
set -euo pipefail

missing=()
for pair in pytest:python3-pytest go:golang-go cargo:cargo; do
  command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
done
if ((${#missing[@]})); then
  flock /var/tmp/apt.lock sh -c 'apt-get update -qq && apt-get install -qqy "$@"' sh "${missing[@]}"
fi
export SWORN_EXTENDED=1
npx vitest run test/extended/sandbox

# Unpacked and not installed, so that the other checks still meet a machine without it.
if ! command -v bwrap >/dev/null; then
  unpacked=$(mktemp -d /var/tmp/bwrap.XXXXXX)
  trap 'rm -rf "$unpacked"' EXIT
  (cd "$unpacked" && flock /var/tmp/apt.lock sh -c 'apt-get update -qq && apt-get download -qq bubblewrap' && dpkg -x ./*.deb .)
  PATH=$unpacked/usr/bin:$PATH
fi
report=$(node dist/sworn.cjs doctor)
grep -E '^ok +sandbox +bubblewrap$' <<<"$report"
npx vitest run test/sandbox test/extended/sandbox
