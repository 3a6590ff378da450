steps+=(install_actionlint)

install_actionlint() {
  local prefix="$TOOLS/actionlint-1.7.12"
  [[ -x $prefix/bin/actionlint ]] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge actionlint=1.7.12
  ln -sf "$prefix/bin/actionlint" "$TOOLS/bin/actionlint"
}
