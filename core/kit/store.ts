// SQLite files of hanzo's own.
export { type SqlValue, Store } from "../services/store.ts";
