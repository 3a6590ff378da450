// The limits that the docs state. Those in the tools' schemas are tried by `../maxima.ts`.
import { AGENT_LIMITS } from "./agents.ts";
import { CODE_LIMITS } from "./code.ts";
import { COMMAND_LIMITS } from "./commands.ts";
import { CONNECTION_LIMITS } from "./connection.ts";
import { DATA_LIMITS } from "./data.ts";
import { FILE_LIMITS } from "./files.ts";
import { SERVER_LIMITS } from "./server.ts";
import { WEB_LIMITS } from "./web.ts";

export const LIMITS = [
  FILE_LIMITS,
  COMMAND_LIMITS,
  CODE_LIMITS,
  WEB_LIMITS,
  DATA_LIMITS,
  AGENT_LIMITS,
  SERVER_LIMITS,
  CONNECTION_LIMITS,
]
  .flat();
