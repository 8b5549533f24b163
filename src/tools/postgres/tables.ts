// The committed rows, as a property reads them.
import pg from "pg";
import type { OpenResult, RowChanges } from "./protocol/jobs.ts";

const { BOOL, INT8, NUMERIC } = pg.types.builtins;

export function tablesOf({ tables, initial }: OpenResult, changes: RowChanges): Record<string, object[]> {
  const byName = new Map<string, object[]>();
  for (const [at, { name, columns }] of tables.entries()) {
    const rows: (string | null)[][] = JSON.parse(changes[at] ?? initial[at]);
    const objects = rows.map((row) =>
      Object.fromEntries(columns.map(({ name, type }, column) => [name, cellOf(row[column], type)])),
    );
    byName.set(name, [...(byName.get(name) ?? []), ...objects]);
  }
  return Object.fromEntries(byName);
}

/** As `pg` gives it, but a sum of two amounts must not join their digits. */
function cellOf(text: string | null, type: number): unknown {
  if (text === null) return null;
  if (type === BOOL) return text === "true";
  if (type !== INT8 && type !== NUMERIC) return pg.types.getTypeParser(type)(text);
  return type === INT8 && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text);
}
