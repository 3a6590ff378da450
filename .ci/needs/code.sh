packages+=(clangd)
steps+=(install_language_servers)

install_language_servers() {
  npm_program typescript@7.1.2 tsc
  npm_program pyright@1.1.414 pyright pyright-langserver
  # TypeScript before 7 has no server of its own, and most projects still use it.
  npm_program "typescript-language-server@5.1.3 typescript@5.9.3" typescript-language-server
  if [[ ! -x $TOOLS/bin/gopls ]]; then
    if command -v micromamba >/dev/null; then
      micromamba create -y -q -p "$TOOLS/gopls" -c conda-forge --no-deps gopls=0.20.0 >/dev/null
      ln -sf "$TOOLS/gopls/bin/gopls" "$TOOLS/bin/gopls"
    else
      GOBIN="$TOOLS/bin" go install golang.org/x/tools/gopls@v0.20.0
    fi
  fi
  rust-analyzer --version >/dev/null 2>&1 || rustup component add rust-analyzer rust-src
}

# Installs npm packages into a folder of their own, and links the named programs.
npm_program() {
  local prefix="$TOOLS/npm/${1//[^a-z0-9]/-}" wanted program
  read -ra wanted <<<"$1"
  [[ -x $prefix/node_modules/.bin/$2 ]] || npm install --silent --prefix "$prefix" --ignore-scripts --no-audit --no-fund "${wanted[@]}"
  for program in "${@:2}"; do ln -sf "$prefix/node_modules/.bin/$program" "$TOOLS/bin/$program"; done
}
