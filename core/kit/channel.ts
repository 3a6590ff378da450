// Having another hanzo process make a call.
export { callOver, Channel, type Reply, type Request } from "../call/channel.ts";
