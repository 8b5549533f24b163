// Makes SQL's clock and chance repeatable. Some of their names are keywords, and a `search_path` could hide the others,
// so the text of each statement is rewritten to call functions of rmc's own.
import { EPOCH } from "../../../base/units.ts";
import { hasBody, partsOfSql, withBodyOpen } from "../protocol/sql.ts";

/** What a reading of the clock sends to the client, so that rmc knows of it. */
export const CLOCK_NOTICE = "rmc.clock";
/** Milliseconds on the scenario's clock, when the transaction began and when the statement did. */
export const CLOCK_SETTINGS = ["rmc.transaction", "rmc.statement"] as const;

const [BEGAN, NOW] = CLOCK_SETTINGS.map((setting) => `rmc.reading('${setting}')`);
const HEX = "md5(nextval('rmc.draws')::text)";
const V4 = `overlay(overlay(${HEX} placing '4' from 13) placing '8' from 17)::uuid`;
const V7 = `(lpad(to_hex((extract(epoch from ${NOW}) * 1000)::bigint), 12, '0') || '70008' || lpad(to_hex(nextval('rmc.draws')), 15, '0'))::uuid`;

type Definition = readonly [result: string, body: string, parameters?: string];
const KEYWORDS: Readonly<Record<string, Definition>> = {
  current_timestamp: ["timestamptz", BEGAN, "int = 6"],
  localtimestamp: ["timestamp", `${BEGAN}::timestamp`, "int = 6"],
  current_time: ["timetz", `${BEGAN}::timetz`, "int = 6"],
  localtime: ["time", `${BEGAN}::time`, "int = 6"],
  current_date: ["date", `${BEGAN}::date`],
};
const FUNCTIONS: Readonly<Record<string, Definition>> = {
  now: ["timestamptz", BEGAN],
  transaction_timestamp: ["timestamptz", BEGAN],
  statement_timestamp: ["timestamptz", NOW],
  clock_timestamp: ["timestamptz", NOW],
  timeofday: ["text", `to_char(${NOW}, 'Dy Mon DD HH24:MI:SS.US YYYY TZ')`],
  age: ["interval", `age(${BEGAN}::date, $1)`, "timestamptz"],
  random: ["float8", `('x' || left(${HEX}, 13))::bit(52)::bigint / 2 ^ 52`],
  gen_random_uuid: ["uuid", V4],
  uuid_generate_v4: ["uuid", V4],
  uuidv4: ["uuid", V4],
  uuidv7: ["uuid", V7],
  uuid_generate_v1: ["uuid", V7],
  uuid_generate_v1mc: ["uuid", V7],
  gen_random_bytes: [
    "bytea",
    `substr(decode(string_agg(${HEX}, ''), 'hex'), 1, $1) from generate_series(0, $1 / 16)`,
    "int",
  ],
  pg_sleep: ["void", "null::void", "float8"],
};

export const REPEATABLE_FUNCTIONS = `
  create schema rmc;
  create sequence rmc.draws;
  grant usage on schema rmc to public;
  grant all on rmc.draws to public;
  create function rmc.reading(setting text) returns timestamptz stable language plpgsql as $$ begin
    raise info '${CLOCK_NOTICE}';
    return to_timestamp((${EPOCH} + coalesce(nullif(current_setting(setting, true), ''), '0')::bigint) / 1000.0);
  end $$;
  ${Object.entries({ ...KEYWORDS, ...FUNCTIONS })
    .map(([name, [result, body, parameters = ""]]) => {
      const volatility = body.includes("nextval") ? "volatile" : "stable";
      return `create function rmc."${name}"(${parameters}) returns ${result} ${volatility} language sql as $$ select ${body} $$;`;
    })
    .join("\n")}`;

const names = (definitions: object): string => Object.keys(definitions).join("|");
const WITHOUT_ARGUMENTS = Object.keys(FUNCTIONS)
  .filter((name) => !FUNCTIONS[name][2])
  .join("|");
const NESTED = String.raw`\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)`;
/** `age` reads the clock only with one argument. */
const USE = new RegExp(
  String.raw`(?<![\w$."]|\b(?:as|function|exists)\s+)(?:(${names(KEYWORDS)})\b(\s*\()?|(?:(?:pg_catalog|public|extensions)\.)?` +
    String.raw`((?:${WITHOUT_ARGUMENTS})(?=\s*\(\s*\))|(?:gen_random_bytes|pg_sleep)(?=\s*\()|age(?=\s*\((?:[^(),]|${NESTED})*\))))`,
  "gi",
);
const QUOTED_USE = new RegExp(
  String.raw`(?<!function\s+)(?:"?\w+"?\.)?"(${WITHOUT_ARGUMENTS})"(?=\(\))|'now'(?=\s*::\s*(?:time|date))`,
  "gi",
);
/** Such as `timestamp 'now'`. */
const TYPED_NOW = /\b(timestamptz|timestamp(?:\s+with(?:out)?\s+time\s+zone)?|date)\s*'now'/gi;
/** These would run on the real clock, so each becomes a setting of rmc's own, which does nothing. */
const BEFORE_TIMEOUT =
  /(?<=^set\s+(?:(?:local|session)\s+)?"?|\bset_config\s*\(\s*')(?=(?:statement|lock|transaction|idle_\w+)_timeout\b)/gi;
const MENTION = new RegExp(`${names(KEYWORDS)}|${names(FUNCTIONS)}|_timeout`, "i");

export function repeatable(sql: string): string {
  if (!MENTION.test(sql)) return sql;
  const edits: [start: number, length: number, text: string][] = [];
  for (const part of partsOfSql(sql)) {
    const code = hasBody(part) ? withBodyOpen(part) : part.code;
    for (const { 0: use, 1: keyword, 2: precision, 3: name, index } of code.matchAll(USE)) {
      const call = keyword ? `rmc."${keyword.toLowerCase()}"${precision ?? "()"}` : `rmc.${name}`;
      edits.push([part.start + index, use.length, call]);
    }
    for (const { 0: use, 1: name = "now()", index } of part.text.matchAll(QUOTED_USE)) {
      // It must end its quotes, and not lie within a longer string.
      const end = index + use.length;
      if (code[end - 1] === use.at(-1) && code[end] !== code[end - 1])
        edits.push([part.start + index, use.length, `rmc.${name}`]);
    }
    for (const { 0: use, 1: type, index } of part.text.matchAll(TYPED_NOW)) {
      const isCode = code.startsWith(type, index) && !/^\s*::/.test(code.slice(index + use.length));
      if (isCode) edits.push([part.start + index, use.length, `(rmc.now()::${type})`]);
    }
    for (const { index } of part.text.matchAll(BEFORE_TIMEOUT)) {
      if (/^set\b|\bset_config\s*\(\s*'$/i.test(code.slice(0, index))) edits.push([part.start + index, 0, "rmc."]);
    }
  }
  return edits
    .sort(([a], [b]) => b - a)
    .reduce((text, [start, length, call]) => text.slice(0, start) + call + text.slice(start + length), sql);
}
