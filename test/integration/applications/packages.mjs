export { default as pg } from "pg";
export * as rmc from "rmc";
export { http } from "rmc/scenario/http";
export { postgres } from "rmc/scenario/postgres";
