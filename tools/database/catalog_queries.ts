import type { Engine } from "./target.ts";

/** Each query's rows start with the table's name, and come in the order in which they are shown. */
export interface CatalogQueries {
  /** kind, comment, estimated rows, and in SQLite the statement that made it */
  tables: string;
  /** name, type, nullable, default, comment, the values of an enum as JSON */
  columns: string;
  /** name, unique, primary, column or expression, condition: a row for each key column */
  indexes: string;
  /** id, column, table, its column, on update, on delete: a row for each column */
  foreignKeys: string;
  /** name, expression. SQLite has them only in a table's statement. */
  checks?: string;
}

const SQLITE_TABLES = `(SELECT name, type FROM pragma_table_list
  WHERE schema = 'main' AND type <> 'shadow' AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\')`;
/** A virtual table whose module is missing, or a view that is broken, has no columns to ask for. */
const SQLITE_READABLE = `(SELECT name FROM pragma_table_list JOIN sqlite_schema USING (name) WHERE schema = 'main'
  AND (ncol > 0 OR EXISTS (SELECT 1 FROM pragma_module_list m WHERE sql LIKE '% USING ' || m.name || '%')) LIMIT -1)`;

const POSTGRES_TABLES = `WITH t AS (
  SELECT c.oid, c.relkind, c.reltuples, CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text ELSE n.nspname || '.' || c.relname END AS name
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema')`;

/** Only MariaDB names the table in both views, and only there can two tables' checks share a name. */
const MYSQL_CHECKS = `UNION ALL SELECT table_name, constraint_name, CAST(check_clause AS CHAR)
  FROM information_schema.table_constraints NATURAL JOIN information_schema.check_constraints
  WHERE constraint_schema = DATABASE() AND constraint_type = 'CHECK'`;

function postgresAction(column: string): string {
  return `CASE ${column} WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT'
    WHEN 'r' THEN 'RESTRICT' ELSE 'NO ACTION' END`;
}

export const CATALOG_QUERIES: Record<Engine, CatalogQueries> = {
  sqlite: {
    tables:
      `SELECT name, t.type, NULL, NULL, (SELECT sql FROM sqlite_schema s WHERE s.name = t.name AND s.type = 'table')
      FROM ${SQLITE_TABLES} t ORDER BY name`,
    columns: `SELECT t.name, c.name, c.type, NOT c."notnull" AND NOT (c.pk AND upper(c.type) = 'INTEGER'), c.dflt_value
      FROM ${SQLITE_READABLE} t, pragma_table_xinfo(t.name) c WHERE c.hidden <> 1 ORDER BY t.name, c.cid`,
    // A rowid key has no index, so every primary key comes from the columns.
    indexes:
      `SELECT t.name, 'PRIMARY', 1, 1, c.name, NULL, c.pk FROM ${SQLITE_READABLE} t, pragma_table_info(t.name) c WHERE c.pk
      UNION ALL
      SELECT t.name, i.name, i."unique", 0, coalesce(c.name, '(expression)'),
        (SELECT trim(substr(sql, instr(upper(sql), 'WHERE') + 5)) FROM sqlite_schema WHERE name = i.name AND i.partial), c.seqno
      FROM ${SQLITE_READABLE} t, pragma_index_list(t.name) i, pragma_index_info(i.name) c WHERE i.origin <> 'pk'
      ORDER BY 1, 2, 7`,
    foreignKeys: `SELECT t.name, k.id, k."from", k."table",
        coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1)), k.on_update, k.on_delete
      FROM ${SQLITE_READABLE} t, pragma_foreign_key_list(t.name) k ORDER BY t.name, k.id, k.seq`,
  },
  postgres: {
    tables: `${POSTGRES_TABLES} SELECT name, CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view'
      WHEN 'f' THEN 'foreign table' ELSE 'table' END, obj_description(oid, 'pg_class'),
        CASE WHEN reltuples > 0 THEN reltuples::bigint WHEN relkind IN ('r', 'm') THEN pg_stat_get_live_tuples(oid) END
      FROM t ORDER BY name`,
    columns: `${POSTGRES_TABLES} SELECT t.name, a.attname, format_type(a.atttypid, a.atttypmod), NOT a.attnotnull,
        CASE WHEN a.attidentity <> '' THEN 'identity' ELSE pg_get_expr(d.adbin, d.adrelid) END,
        col_description(t.oid, a.attnum),
        (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid IN (y.oid, y.typelem, y.typbasetype))
      FROM t JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped
      JOIN pg_type y ON y.oid = a.atttypid
      LEFT JOIN pg_attrdef d ON d.adrelid = t.oid AND d.adnum = a.attnum ORDER BY t.name, a.attnum`,
    indexes: `${POSTGRES_TABLES} SELECT t.name, c.relname, i.indisunique, i.indisprimary,
        coalesce(a.attname::text, pg_get_indexdef(i.indexrelid, k, true)), pg_get_expr(i.indpred, i.indrelid, true)
      FROM t JOIN pg_index i ON i.indrelid = t.oid JOIN pg_class c ON c.oid = i.indexrelid
      CROSS JOIN generate_series(1, i.indnkeyatts) k
      LEFT JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = i.indkey[k - 1] ORDER BY t.name, c.relname, k`,
    foreignKeys: `${POSTGRES_TABLES} SELECT t.name, k.conname, a.attname, other.name, b.attname,
        ${postgresAction("k.confupdtype")}, ${postgresAction("k.confdeltype")}
      FROM t JOIN pg_constraint k ON k.conrelid = t.oid AND k.contype = 'f' JOIN t other ON other.oid = k.confrelid
      CROSS JOIN unnest(k.conkey, k.confkey) WITH ORDINALITY AS pair(mine, theirs, position)
      JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = mine
      JOIN pg_attribute b ON b.attrelid = other.oid AND b.attnum = theirs ORDER BY t.name, k.conname, position`,
    // A domain's checks hold for each column of that type, which they call VALUE.
    checks: `${POSTGRES_TABLES} SELECT t.name, k.conname, pg_get_expr(k.conbin, k.conrelid, true)
      FROM t JOIN pg_constraint k ON k.conrelid = t.oid AND k.contype = 'c'
      UNION ALL SELECT t.name, k.conname, replace(pg_get_expr(k.conbin, 0, true), 'VALUE', quote_ident(a.attname))
      FROM t JOIN pg_attribute a ON a.attrelid = t.oid AND t.relkind IN ('r', 'p') AND NOT a.attisdropped
      JOIN pg_constraint k ON k.contypid = a.atttypid AND k.contype = 'c' ORDER BY 1, 2`,
  },
  mysql: {
    tables: `SELECT table_name, IF(table_type LIKE '%VIEW', 'view', 'table'),
        IF(table_type LIKE '%VIEW', NULL, table_comment), table_rows
      FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY table_name`,
    columns: `SELECT table_name, column_name, CAST(column_type AS CHAR), is_nullable = 'YES',
        CAST(IF(extra LIKE '%auto_increment%', 'auto_increment', NULLIF(column_default, 'NULL')) AS CHAR),
        CAST(column_comment AS CHAR)
      FROM information_schema.columns WHERE table_schema = DATABASE() ORDER BY table_name, ordinal_position`,
    indexes:
      `SELECT table_name, index_name, NOT non_unique, index_name = 'PRIMARY', coalesce(column_name, '(expression)'), NULL
      FROM information_schema.statistics WHERE table_schema = DATABASE() ORDER BY table_name, index_name, seq_in_index`,
    foreignKeys:
      `SELECT k.table_name, k.constraint_name, k.column_name, k.referenced_table_name, k.referenced_column_name,
        r.update_rule, r.delete_rule
      FROM information_schema.key_column_usage k JOIN information_schema.referential_constraints r
        ON r.constraint_schema = k.constraint_schema AND r.constraint_name = k.constraint_name AND r.table_name = k.table_name
      WHERE k.table_schema = DATABASE() AND k.referenced_table_name IS NOT NULL
      ORDER BY k.table_name, k.constraint_name, k.ordinal_position`,
    // Each server reads one of the comments, unless it is too old to have checks.
    checks: `SELECT NULL, NULL, NULL FROM DUAL WHERE 0 /*!80016 ${MYSQL_CHECKS} */ /*M!100222 ${MYSQL_CHECKS} */`,
  },
};
