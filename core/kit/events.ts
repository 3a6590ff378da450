// The protocol's events. This loads `zod`, so import it lazily.
export { durationOf, type EventMsg, eventSequence } from "../protocol/protocol.ts";
