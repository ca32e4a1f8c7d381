#!/bin/bash
# The official MCP conformance suite's client scenarios, and the reference servers.
set -euo pipefail

packages=(
  node@24.11.1
  @modelcontextprotocol/conformance@0.1.16
  @modelcontextprotocol/server@2.6.0
  @modelcontextprotocol/server-everything@2026.8.31
  @modelcontextprotocol/server-filesystem@2026.8.31
)
# The suite needs Node 24. Sworn itself is run by the machine's own Node.
export SWORN_MCP_TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/sworn-ci/mcp
if [[ $(cat "$SWORN_MCP_TOOLS/installed" 2>/dev/null) != "${packages[*]}" ]]; then
  mkdir -p "$SWORN_MCP_TOOLS"
  npm install --prefix "$SWORN_MCP_TOOLS" --no-audit --no-fund --loglevel=error "${packages[@]}"
  echo "${packages[*]}" >"$SWORN_MCP_TOOLS/installed"
fi
SWORN_EXTENDED=1 npx vitest run test/extended/mcp
