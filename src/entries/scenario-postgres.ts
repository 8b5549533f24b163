export { type Database, type PostgresOptions, postgres, type TableRows } from "../tools/postgres/service.ts";
