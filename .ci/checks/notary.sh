#!/bin/bash
# Go's sumdb packages check our checkpoints and proofs, and litewitness cosigns our heads log.
set -euo pipefail

missing=()
for pair in go:golang-go ssh-agent:openssh-client openssl:openssl; do
  command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
done
if ((${#missing[@]})); then
  flock /var/tmp/apt.lock sh -c 'apt-get update -qq && apt-get install -qqy "$@"' sh "${missing[@]}"
fi

export SWORN_GO_BIN=/var/tmp/sworn-go-bin
# Later versions need Go 1.27.
GOBIN=$SWORN_GO_BIN go install filippo.io/torchwood/cmd/{litewitness,witnessctl}@v0.6.1
(cd test/extended/notary/sumdb && GOBIN=$SWORN_GO_BIN go install .)
SWORN_EXTENDED=1 npx vitest run test/extended/notary
