// Reads every table and sequence, and puts them back as they were. Rows keep the order in which they lie, since a query
// without ORDER BY shows it.
import type { OpenResult, RowChanges, TableShape } from "../protocol/jobs.ts";
import { SEES_LOCKS, sqlLiteral } from "../protocol/sql.ts";
import { ask, type Backend } from "./engine.ts";

interface Relation extends TableShape {
  /** Quoted, with its schema. */
  readonly path: string;
  readonly isTable: boolean;
  readonly columns: readonly (TableShape["columns"][number] & { quoted: string; isStored: boolean })[];
}

const USERS = "n.nspname !~ '^pg_' and n.nspname <> 'information_schema'";
const RELATIONS = `
  select json_build_object(
    'path', format('%I.%I', n.nspname, c.relname),
    'name', (select case rn.nspname when 'public' then '' else rn.nspname || '.' end || r.relname
      from pg_class r join pg_namespace rn on rn.oid = r.relnamespace where r.oid = coalesce(pg_partition_root(c.oid), c.oid)),
    'isTable', c.relkind = 'r',
    'key', array(select attname from pg_constraint, unnest(conkey) with ordinality k(number, place), pg_attribute
      where conrelid = c.oid and contype = 'p' and attrelid = c.oid and attnum = number order by place),
    'columns', coalesce((select json_agg(json_build_object(
        'name', a.attname, 'quoted', quote_ident(a.attname),
        'type', case when t.typtype = 'd' then t.typbasetype else t.oid end::bigint, 'isStored', a.attgenerated = ''
      ) order by a.attnum) from pg_attribute a join pg_type t on t.oid = a.atttypid
      where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped), '[]'))
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.relkind in ('r', 'S') and ${USERS} order by c.relkind = 'S', c.oid`;
const FUNCTIONS = `
  select distinct proname from pg_proc p join pg_namespace n on n.oid = p.pronamespace where ${USERS} and provolatile = 'v'`;
const ROUTINES = String.raw`${FUNCTIONS} and prosrc ~* '\m(select|perform)\M' and prosrc ~* '\m(insert|update|delete|merge)\M'`;
const TRAITS =
  "select current_setting('default_transaction_isolation'), exists (select from pg_trigger where not tgisinternal)";
const DEFINITIONS = `
  select pg_get_functiondef(p.oid) from pg_proc p join pg_namespace n on n.oid = p.pronamespace
    where ${USERS} and prokind <> 'a'
  union all select pg_get_viewdef(c.oid) from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where ${USERS} and relkind = 'v'`;
/** These would fire while rows are put back. On any other connection, it is all the same to them. */
const CALMING = `
  select format('alter table only %s %s %s %I', relation::regclass, case mode when 'A' then 'enable' else 'disable' end, kind, name)
  from (select tgrelid, tgenabled, 'trigger', tgname from pg_trigger union all select ev_class, ev_enabled, 'rule', rulename from pg_rewrite)
    parts(relation, mode, kind, name) where mode in ('A', 'R')`;
const SCHEMA = `
  select md5(string_agg(part, ',' order by part)) from (
    select concat_ws(' ', c.oid, c.relname, c.relrowsecurity, a.attname, a.atttypid, a.atttypmod, a.attnotnull)
      from pg_class c join pg_namespace n on n.oid = c.relnamespace left join pg_attribute a on a.attrelid = c.oid where ${USERS}
    union all select p.oid || prosrc from pg_proc p join pg_namespace n on n.oid = p.pronamespace where ${USERS}
    union all select c.oid::text from pg_constraint c join pg_namespace n on n.oid = c.connamespace where ${USERS}
    union all select concat(oid, tgenabled) from pg_trigger
    union all select d.oid::text from pg_attrdef d join pg_class c on c.oid = adrelid where relpersistence <> 't'
    union all select concat(r.oid, md5(ev_action)) from pg_rewrite r join pg_class c on c.oid = ev_class
      join pg_namespace n on n.oid = c.relnamespace where ${USERS}
    union all select oid::text from pg_enum
    union all select oid::text from pg_policy
    union all select oid::text from pg_namespace n where ${USERS}
  ) parts(part)`;
const CATALOGS = `select string_agg(oid::regclass::text, ',') from pg_class
  where relnamespace = 'pg_catalog'::regnamespace and relkind = 'r' and not relisshared`;
const NO_TRIGGERS = "set local session_replication_role = replica";
/** Rows that are about to outgrow a page, as text. */
const LARGE = 2000;
const PAGE = 8192;
/** An insert that was rolled back leaves no sign, but takes room. Once a page is full, new rows lie out of order. */
const PLAYS_BETWEEN_SWEEPS = 10;

export class Rows {
  private readonly backend: Backend;
  private relations: Relation[] = [];
  private initial: string[] = [];
  /** What each relation holds, if it lies just as `restore` would lay it. */
  private readonly laid: (string | undefined)[] = [];
  /** The tables that have been written, and those that have been large. */
  private readonly written = new Set<number>();
  private readonly large = new Set<number>();
  private plays = 0;
  /** The transaction that last laid any rows. */
  private lastRestore = 0;
  private schema: unknown;

  constructor(backend: Backend) {
    this.backend = backend;
  }

  /** Takes the rows that are there now as the initial ones. */
  async open(): Promise<OpenResult> {
    this.relations = (await ask(this.backend, RELATIONS)).map(([json]) => JSON.parse(json as string));
    const tables = this.relations.filter(({ isTable }) => isTable);
    const selects = this.relations.map(({ path, isTable, columns }, at) => {
      const row = `array[${columns.map(({ quoted }) => `${quoted}::text`)}]::text[]`;
      if (!isTable)
        return `select ${at}, json_build_array(last_value::text, is_called)::text, 0::bigint, false, 0::bigint from ${path}`;
      const marks = `max(xmin::text::bigint), bool_or(xmax::text <> '0'), pg_relation_size(${sqlLiteral(path)})`;
      return `select ${at}, coalesce(json_agg(${row})::text, '[]'), ${marks} from only ${path}`;
    });
    const setUp = [
      ...(await ask(this.backend, CALMING)).flat(),
      ...tables.map(({ path }) => `alter table ${path} set (autovacuum_enabled = false)`),
      "create function rmc.contents() returns table(at int, rows text, newest bigint, touched bool, size bigint) language plpgsql " +
        `as ${sqlLiteral(`#variable_conflict use_column\nbegin return query ${selects.join(" union all ")}; end`)}`,
    ];
    await ask(this.backend, setUp.join(";"));
    // A server's autovacuum would do this in mid-search, and a new plan gives `information_schema` another order.
    if (this.backend.pid !== 0) await ask(this.backend, `vacuum analyze ${await ask(this.backend, CATALOGS)}`);
    this.initial = Object.values(await this.read());
    this.schema = await this.schemaNow();
    const functions = (await ask(this.backend, FUNCTIONS)).map(([name]) => name as string);
    const [[level, triggers]] = await ask(this.backend, TRAITS);
    return {
      tables,
      initial: this.initial,
      functions,
      routines: (await ask(this.backend, ROUTINES)).flat() as string[],
      isSerializable: level === "serializable",
      hasTriggers: triggers === "t",
      seesLocks: SEES_LOCKS.test(String(await ask(this.backend, DEFINITIONS))),
    };
  }

  async read(): Promise<RowChanges> {
    const changes: Record<number, string> = {};
    for (const [index, rows, newest, touched, size] of await ask(this.backend, "select * from rmc.contents()")) {
      const at = Number(index);
      if (rows !== this.initial[at]) changes[at] = rows as string;
      if (!this.relations[at].isTable) this.laid[at] = rows as string;
      else if (rows !== this.laid[at] || Number(newest) > this.lastRestore || touched === "t") {
        if (this.laid[at] !== undefined) this.written.add(at);
        this.laid[at] = undefined;
      }
      if ((rows as string).length > LARGE || Number(size) > PAGE) this.large.add(at);
    }
    return changes;
  }

  /** Vacuuming empties a table as TRUNCATE would, in far less time. */
  async restore(changes: RowChanges): Promise<void> {
    if (++this.plays % PLAYS_BETWEEN_SWEEPS === 0) for (const at of this.written) this.laid[at] = undefined;
    const wanted = this.initial.map((rows, at) => changes[at] ?? rows);
    const stale = [...wanted.keys()].filter((at) => wanted[at] !== this.laid[at]);
    if (stale.length === 0) return;
    const tables = stale.filter((at) => this.relations[at].isTable);
    const paths = tables.map((at) => this.relations[at].path);
    const isLarge = tables.some((at) => this.large.has(at));
    const emptying = [
      [NO_TRIGGERS, ...paths.map((path) => `delete from only ${path}`)].join(";"),
      `vacuum (truncate ${isLarge}, index_cleanup true) ${paths}`,
    ];
    const filling = [
      NO_TRIGGERS,
      ...stale.map((at) => this.fill(at, wanted[at])),
      "select txid_current() % 4294967296",
    ];
    const steps = [...(paths.length > 0 ? emptying : []), filling.join(";")];
    const results = await Promise.all(steps.map((sql) => ask(this.backend, sql)));
    this.lastRestore = Number(results.at(-1)?.[0][0]);
    for (const at of stale) this.laid[at] = wanted[at];
  }

  async hasSchemaChanged(): Promise<boolean> {
    return (await this.schemaNow()) !== this.schema;
  }

  private async schemaNow(): Promise<unknown> {
    return (await ask(this.backend, SCHEMA))[0][0];
  }

  private fill(at: number, json: string): string {
    const { path, isTable, columns } = this.relations[at];
    const rows: (string | null)[][] = JSON.parse(json);
    if (!isTable) return `select setval(${sqlLiteral(path)}, ${rows[0]}, ${rows[1]})`;
    if (rows.length === 0) return "";
    if (columns.length === 0) return `insert into ${path} select from generate_series(1, ${rows.length})`;
    const cellOf = (text: string | null, column: number): string =>
      columns[column].isStored ? (text === null ? "null" : sqlLiteral(text)) : "default";
    return `insert into ${path} overriding system value values ${rows.map((row) => `(${row.map(cellOf)})`)}`;
  }
}
