// What the two SQL stores share.
import { createRequire } from "node:module";
import { join } from "node:path";
import { GuardError } from "../errors.ts";
import { STORE_VERSION } from "../store.ts";

export interface SqlStoreOptions {
  /** Whether to create the guard's tables if they are missing. The default is true. */
  create?: boolean;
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
  throw new GuardError("bad-usage", `This store needs the package ${name}. Install it with: npm install ${name}`);
}

export function noTables(): GuardError {
  return new GuardError("bad-usage", "That database has no rmc_guard tables, so no guard has used it.");
}

export function checkVersion(found: unknown): void {
  if (found === STORE_VERSION) return;
  const message = `The guard's tables are at version ${found}, and this rmc reads version ${STORE_VERSION}. Upgrade rmc.`;
  throw new GuardError("unsupported", message);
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
