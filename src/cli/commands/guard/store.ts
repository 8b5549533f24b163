// The store that an `rmc guard` command works on.
import type { Command } from "commander";
import { RmcError } from "../../../base/errors.ts";
import { commandLine, type FlagValues } from "../../../formats/text/command.ts";
import type { Store } from "../../../guard/store.ts";
import { postgresStore } from "../../../guard/stores/postgres.ts";
import { discreetly } from "../../../guard/stores/secrets.ts";
import { sqliteStore } from "../../../guard/stores/sqlite.ts";

export interface StoreFlags {
  store: string;
  schema?: string;
  json?: boolean;
}

export function addStoreOptions(command: Command): Command {
  const store = command.createOption("--store <where>", "an SQLite file, or a postgres:// URL").env("RMC_GUARD_STORE");
  return command
    .addOption(store.makeOptionMandatory())
    .option("--schema <name>", "the PostgreSQL schema of the guard's tables (default: the first in the search path)")
    .option("--json", "print JSON");
}

/** It creates nothing, so a mistyped name is an error and not an empty list. */
export async function withStore(flags: StoreFlags, action: (store: Store) => Promise<void>): Promise<void> {
  const store = open(flags);
  try {
    await action(store);
  } finally {
    await store.close();
  }
}

function open({ store: where, schema }: StoreFlags): Store {
  if (/^\s*postgres(ql)?:\/\//i.test(where)) return postgresStore(where, { create: false, schema });
  if (/:\/\/|password\s*=/i.test(where)) {
    throw new RmcError("bad-usage", "--store needs the path of an SQLite file, or a URL that begins with postgres://.");
  }
  if (schema !== undefined) throw new RmcError("bad-usage", "--schema is for PostgreSQL. An SQLite file has none.");
  return sqliteStore(where, { create: false });
}

/** Another `rmc guard` command on the same store. It shows no password, and leaves the store to the environment if it can. */
export function commandOn({ store, schema }: StoreFlags, words: readonly string[], more: FlagValues): string {
  const where =
    store === process.env.RMC_GUARD_STORE ? undefined : discreetly(store, store.includes("://") ? "URL" : "FILE");
  return commandLine(["guard", ...words], { store: where, schema, ...more });
}
