// LangGraph.js and the database drivers, as the guard's tests and benchmarks have them.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { packagePath } from "../../src/host/package.ts";
import { installPinned } from "../pinned.ts";

export const folder = packagePath("test/integration/guard");

// biome-ignore lint/suspicious/noExplicitAny: these packages are absent when rmc is compiled, and so are their types.
export type Untyped = any;

export type Packages = Record<"langgraph" | "SqliteSaver" | "PostgresSaver" | "Database" | "pg", Untyped>;

/** Installs the packages if need be, which compiles better-sqlite3 where no binary can be downloaded. */
export async function loadPackages(): Promise<Packages> {
  await installPinned(folder, ["better-sqlite3"]);
  return import(pathToFileURL(join(folder, "packages.mjs")).href);
}
