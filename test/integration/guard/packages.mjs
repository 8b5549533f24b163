// The packages that this folder installs for itself, for tests and benchmarks that cannot import them from the root.
export * as langgraph from "@langchain/langgraph";
export { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
export { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
export { default as Database } from "better-sqlite3";
export { default as pg } from "pg";
