// PostgreSQL. This loads `pg`, so import it lazily.
export { PostgresConnection, postgresOptions, type PostgresQueries } from "../services/postgres.ts";
export { PostgresStore } from "../services/postgres_store.ts";
