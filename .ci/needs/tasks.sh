# A server of the Turborepo remote cache API.
steps+=(install_cache_server)

install_cache_server() {
  npm_program turborepo-remote-cache@2.12.0 turborepo-remote-cache
}
