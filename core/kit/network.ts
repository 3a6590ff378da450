// The network, and the addresses of database servers.
export {
  certificateFile,
  configuredUrl,
  couldNotConnect,
  decodeUrlPart,
  displayUrl,
  parseDatabaseUrl,
  passwordOf,
  serverOf,
  socketNamingHost,
} from "../services/database_url.ts";
export { Network } from "../services/network.ts";
