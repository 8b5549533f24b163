export { default as pg } from "pg";
export * as rmc from "rmc";
export { postgres } from "rmc/scenario/postgres";
