# bsdutils has `script`. The assemblers check the launcher's bytes, and qemu runs its arm64 form.
packages+=(bubblewrap bsdutils perl-base binutils binutils-aarch64-linux-gnu qemu-user)
# Ordinary tools, for trying them in the sandbox and through its proxy.
packages+=(curl iproute2 gnupg openssh-client maven pre-commit)

install_pnpm() {
  local version=10.34.10
  [[ -d $TOOLS/pnpm-$version ]] || npm install --silent --ignore-scripts --prefix "$TOOLS/pnpm-$version" "pnpm@$version"
  ln -sf "$TOOLS/pnpm-$version/node_modules/.bin/pnpm" "$TOOLS/bin/"
}
steps+=(install_pnpm)
