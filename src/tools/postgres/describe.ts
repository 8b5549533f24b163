// A statement and its reply, in short.
import { clipped, counted } from "../../base/text.ts";
import { answerOfBytes } from "./log.ts";
import { BLOCKED, type DatabaseCalls, type SqlReply } from "./protocol/calls.ts";
import { masked, sqlLiteral } from "./protocol/sql.ts";
import type { SqlStatement } from "./protocol/wire.ts";

const [LONGEST_SQL, LONGEST_LIST, LONGEST_VALUE, LONGEST_ROW] = [200, 40, 30, 70];
/** A list of columns: after SELECT or RETURNING, or before VALUES. */
const LIST = /(?<=\bselect ).*?(?= from )|(?<=\breturning ).*|(?<=\()[^()]*(?=\) values)/gi;
const TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.:+Z-]*$/;

export function describeSql(
  method: string,
  args: readonly unknown[],
  reply: unknown,
): { subject: string; answer: string } {
  if (method === "close") return { subject: "closes its connection", answer: "" };
  const subject = method === "wait" ? "its statement has the lock" : shortSql((args as DatabaseCalls["query"])[1]);
  return {
    subject,
    answer: reply === BLOCKED ? ", which waits for a lock" : reply ? shortReply(reply as SqlReply, subject) : "",
  };
}

/** Without what an ORM adds, and with each parameter in its place. */
export function shortSql({ sql, bound }: SqlStatement): string {
  const code = masked(sql);
  const values: string[] = [];
  const aside = (value: string): string => `$${values.push(value) + 1e6}`;
  const plain = code
    .replace(/'+|"+/g, ({ 0: quote, length }, at) => {
      const text = sql.slice(at, at + length);
      return quote === "'" ? aside(text) : text.replace(/^"(\w+)"$/, "$1");
    })
    .replace(/\s+/g, " ")
    .replace(/\bpublic\.| and 1=1\b|;\s*$/gi, "")
    .trim();
  const unqualified = /\bjoin\b|\bfrom\b.*\bfrom\b|\bon conflict\b.*\bdo update\b/i.test(plain)
    ? plain
    : plain.replace(/\b[a-z_]\w*\.(?=\w+\b(?!\())(?<!(?:from|into|update) \w+\.)/gi, "");
  const short = unqualified
    .replace(LIST, (list) => (list.length > LONGEST_LIST && list.includes(",") ? "…" : list))
    .replace(/\$(\d+)/g, (whole, number) =>
      clippedValue(values[number - 1e6 - 1] ?? parameterOf(bound?.values[number - 1]) ?? whole),
    )
    .replace(/ offset 0(?=$|\))/gi, "");
  return clipped(short, LONGEST_SQL);
}

function parameterOf(value: NonNullable<SqlStatement["bound"]>["values"][number] | undefined): string | undefined {
  if (value === undefined || value === null) return value === null ? "null" : undefined;
  if (typeof value !== "string") return `'\\x${value.hex}'`;
  return /^(-?\d+(\.\d+)?|true|false)$/.test(value) ? value : sqlLiteral(shortTime(value));
}

/** Without the parts at its end that are zero. */
function shortTime(text: string): string {
  return TIME.test(text) ? text.replace(/([T ]00:00:00)?(\.0+)?(Z|\+00(:00)?)?$/, "") : text;
}

function clippedValue(text: string): string {
  return text.length > LONGEST_VALUE && text.endsWith("'") ? `${clipped(text, LONGEST_VALUE - 1)}'` : text;
}

function shortReply({ bytes }: SqlReply, sql: string): string {
  const { error, tags, columns, rows } = answerOfBytes(bytes);
  if (error) return ` → error ${error.code}: ${clipped(error.message, LONGEST_SQL)}`;
  const [, command, count] = /^(\w+).* (\d+)$/.exec(tags.at(-1) ?? "") ?? [];
  if (count === undefined) return "";
  if (rows.length !== 1 || command !== "SELECT") return ` → ${counted(Number(count), "row")}`;
  return ` → ${shortRow(columns, rows[0].map(String), sql)}`;
}

/** If not every column fits, those stay that say the most, such as a status or a balance. */
function shortRow(columns: readonly string[], values: readonly string[], sql: string): string {
  const cells = columns.map((name, at) => `${name}: ${clipped(shortTime(values[at]), LONGEST_VALUE)}`);
  const dullnessOf = (at: number): number => {
    if (sql.includes(`${columns[at]} = `) || TIME.test(values[at])) return 3;
    return values[at].length > LONGEST_VALUE / 2 ? 2 : Number(values[at] === "null");
  };
  const kept = new Set<number>();
  let length = -2;
  for (const at of [...cells.keys()].sort((a, b) => dullnessOf(a) - dullnessOf(b))) {
    length += cells[at].length + 2;
    if (length <= LONGEST_ROW || kept.size === 0) kept.add(at);
  }
  return cells.filter((_, at) => kept.has(at)).join(", ") + (kept.size < cells.length ? ", …" : "");
}
