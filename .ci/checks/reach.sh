#!/bin/bash
# The SSH workspace against a real sshd, fetch over TLS, and the real language servers.
set -euo pipefail

if [ ! -x /usr/sbin/sshd ] || ! command -v ssh >/dev/null || ! command -v openssl >/dev/null; then
  flock /var/tmp/apt.lock sh -c 'apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends openssh-server openssh-client openssl'
fi
# As root, sshd wants this empty folder.
mkdir -p /run/sshd

# Not on the path, so that the other checks still meet a machine without them.
export SWORN_TEST_SERVERS=/var/tmp/sworn-language-servers
if [ ! -x "$SWORN_TEST_SERVERS/bin/pyright-langserver" ]; then
  npm install --global --prefix "$SWORN_TEST_SERVERS" --no-audit --no-fund \
    typescript@5.9.3 typescript-language-server@4.4.1 pyright@1.1.414
fi
SWORN_EXTENDED=1 npx vitest run test/extended/reach --testTimeout=120000
