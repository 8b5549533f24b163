// What the two SQL stores share.
import { createRequire } from "node:module";
import { join } from "node:path";
import { badUsage, type GuardError, unsupported } from "../errors.ts";
import { checkCall, checkFlag } from "../usage.ts";

/** The version of the tables. Each record in them has a format of its own: see record.ts. */
export const TABLES_VERSION = 1;

/** Picks the rows of format 1 that have an owner or an unfinished call, and that `has_open` does not mark. */
export const UNFINISHED_IN_FORMAT_1 = `substr(record, 1, 1) = '{' AND record NOT LIKE '%"owner":null,%"call":null,%'`;

export interface SqlStoreOptions {
  /** Whether to create the guard's tables if they are missing. The default is true. */
  create?: boolean;
}

export function checkStoreOptions(owner: string, options: SqlStoreOptions, known: string[], stray: unknown[]): void {
  // The usual check would show a stray value, and here it may well be a password.
  const hidden = (value: unknown): unknown => (value === undefined ? value : "…");
  checkCall(owner, options?.constructor === Object ? options : hidden(options), stray.map(hidden), known);
  checkFlag(options.create, "create");
}

/** The first text that sorts after everything that begins with `prefix`, which must end in ASCII. */
export function endOf(prefix: string): string {
  return prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1);
}

/** Loads an optional driver: the one installed beside rmc, or else the one in the current project. */
export function loadDriver<T>(name: string): T {
  for (const base of [import.meta.url, join(process.cwd(), "package.json")]) {
    const require = createRequire(base);
    try {
      require.resolve(name);
    } catch {
      continue;
    }
    return require(name) as T;
  }
  throw badUsage(`This store needs the package ${name}. Install it with: npm install ${name}`);
}

export function noTables(where = ""): GuardError {
  return badUsage(`That database has no rmc_guard tables${where}, so no guard has used it.`);
}

export function checkVersion(found: unknown): void {
  if (Number(found) === TABLES_VERSION) return;
  const message = `The guard's tables are at version ${found}, and this rmc reads version ${TABLES_VERSION}. Upgrade rmc.`;
  throw unsupported(message);
}

/** Makes a value on first use and keeps it. A failure is not kept, so a store that was down can come back. */
export function lazily<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => {
    made ??= make().catch((error: unknown) => {
      made = undefined;
      throw error;
    });
    return made;
  };
}
