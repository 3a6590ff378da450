# Real MCP clients, each in a folder of its own. CI has the first, and `make clients` names all four in CLIENTS.
packages+=(bubblewrap)
steps+=(install_clients)

install_clients() {
  local arch name wanted folder
  arch=$(node -p process.arch)
  for name in ${CLIENTS:-claude-code}; do
    case $name in
      claude-code) wanted=@anthropic-ai/claude-code-linux-$arch@2.1.358 ;;
      codex) wanted=@openai/codex@0.177.3 ;;
      gemini) wanted=@google/gemini-cli@0.72.0 ;;
      opencode) wanted=opencode-linux-$arch@1.19.5 ;;
      *) echo "There is no client named $name." >&2 && return 1 ;;
    esac
    folder="$TOOLS/clients/$name"
    [[ $(cat "$folder/installed" 2>/dev/null) == "$wanted" ]] && continue
    npm install --prefix "$folder" --save-exact --ignore-scripts --no-audit --no-fund --loglevel error "$wanted"
    echo "$wanted" >"$folder/installed"
  done
}
