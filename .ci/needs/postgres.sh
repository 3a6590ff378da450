packages+=(openssl pgbouncer)
steps+=(install_postgres)

install_postgres() {
  # The server refuses to run as root, and the account that runs it instead cannot enter root's home.
  local prefix="$TOOLS/postgres-18"
  ((EUID != 0)) || prefix=/opt/hanzo-ci/postgres-18
  if [[ ! -e $prefix/installed ]]; then
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge postgresql=18.6 pgvector=0.8.1
    touch "$prefix/installed"
  fi
  ln -sf "$prefix/bin/initdb" "$TOOLS/bin/initdb"
}
