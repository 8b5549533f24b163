// The committed rows, as a property reads them.
import pg from "pg";
import type { OpenResult, RowChanges } from "./protocol/jobs.ts";

const { BOOL, INT8, NUMERIC } = pg.types.builtins;

type Row = Record<string, unknown>;

/** An update moves a row to the end of its table, so they are sorted: by the primary key, or else by every column. */
export function tablesOf({ tables, initial }: OpenResult, changes: RowChanges): Record<string, Row[]> {
  const byName = new Map<string, Row[]>();
  for (const [at, { name, columns, key }] of tables.entries()) {
    const texts: (string | null)[][] = JSON.parse(changes[at] ?? initial[at]);
    const rows = texts.map((row) =>
      Object.fromEntries(columns.map(({ name, type }, column) => [name, cellOf(row[column], type)])),
    );
    const order = key.length > 0 ? key : columns.map((column) => column.name);
    byName.set(name, [...(byName.get(name) ?? []), ...rows].sort(byColumns(order)));
  }
  return Object.fromEntries(byName);
}

/** Nulls come last, as in SQL. */
function byColumns(names: readonly string[]): (one: Row, other: Row) => number {
  return (one, other) => {
    for (const name of names) {
      const [a, b] = [one[name], other[name]] as (number | null)[];
      const order = a === null || b === null ? Number(a === null) - Number(b === null) : Number(a > b) - Number(a < b);
      if (order !== 0) return order;
    }
    return 0;
  };
}

/** As `pg` gives it, but a sum of two amounts must not join their digits. */
function cellOf(text: string | null, type: number): unknown {
  if (text === null) return null;
  if (type === BOOL) return text === "true";
  if (type !== INT8 && type !== NUMERIC) return pg.types.getTypeParser(type)(text);
  return type === INT8 && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text);
}
