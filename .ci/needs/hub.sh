# MCP's conformance suite and Inspector, the Node 22 that they need, and two reference servers to put behind hanzo.
packages+=(fish zsh)
steps+=(install_mcp_programs)

install_mcp_programs() {
  local folder="$TOOLS/mcp" node program
  node="node-$(node -p 'process.platform + "-" + process.arch')"
  local wanted=(
    "$node@22.24.0"
    @modelcontextprotocol/conformance@0.2.0-alpha.12
    @modelcontextprotocol/inspector@2.12.0
    @modelcontextprotocol/server-everything@2026.8.31
    @modelcontextprotocol/server-filesystem@2026.8.31
  )
  if [[ $(cat "$folder/installed" 2>/dev/null) != "${wanted[*]}" ]]; then
    npm install --prefix "$folder" --save-exact --ignore-scripts --no-audit --no-fund --loglevel error "${wanted[@]}"
    echo "${wanted[*]}" >"$folder/installed"
  fi
  for program in conformance mcp-inspector mcp-server-everything mcp-server-filesystem; do
    printf '#!/bin/sh\nPATH="%s:$PATH" exec node "%s" "$@"\n' \
      "$folder/node_modules/$node/bin" "$folder/node_modules/.bin/$program" >"$TOOLS/bin/mcp-${program#mcp-}"
    chmod +x "$TOOLS/bin/mcp-${program#mcp-}"
  done
}
