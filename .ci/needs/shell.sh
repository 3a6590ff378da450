packages+=(zsh fish dash ksh tcsh csh bsdutils python3-pip)

install_uv() {
  local version=0.13.15
  [[ -x $TOOLS/uv-$version/bin/uvx ]] || python3 -m pip install --quiet --target "$TOOLS/uv-$version" "uv==$version"
  ln -sf "$TOOLS/uv-$version/bin/uv" "$TOOLS/uv-$version/bin/uvx" "$TOOLS/bin/"
}
steps+=(install_uv)
