// As much of SQL's text as rmc reads: where strings and comments are, and where a statement ends.

/** A line comment, the start of a block comment, a quoted name, or a string of any kind. An open one runs to the end. */
const QUOTED =
  /--.*|\/\*|"[^"]*"?|(?<![\w$])[eE]'(?:[^'\\]|\\[\s\S]|'')*'?|'[^']*'?|(?<![\w$])(\$(?:[A-Za-z_]\w*)?\$)[\s\S]*?(?:\1|$)/g;

/** What lets a statement tell that another connection holds a lock, without waiting for it. */
export const SEES_LOCKS = /\b(skip\s+locked|nowait|pg_try_\w+|pg_locks)\b/i;

/** The same text with its comments blanked, and each character of a string or a quoted name turned into its quote. */
export function masked(sql: string): string {
  let result = "";
  QUOTED.lastIndex = 0;
  for (let match = QUOTED.exec(sql); match; match = QUOTED.exec(sql)) {
    if (match[0] === "/*") QUOTED.lastIndex = endOfComment(sql, match.index);
    const filler = /^[-/]/.test(match[0]) ? " " : match[0].startsWith('"') ? '"' : "'";
    result += sql.slice(result.length, match.index) + filler.repeat(QUOTED.lastIndex - match.index);
  }
  return result + sql.slice(result.length);
}

/** Block comments nest. */
function endOfComment(sql: string, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  for (let depth = 0, mark = marks.exec(sql); mark; mark = marks.exec(sql)) {
    depth += mark[0] === "/*" ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  return sql.length;
}

export interface SqlPart {
  readonly text: string;
  /** What `masked` gives for it. */
  readonly code: string;
  /** Its offset in the whole. */
  readonly start: number;
}

/** The statements of a script, each without its semicolon or the comments before it. */
export function partsOfSql(sql: string): SqlPart[] {
  const code = masked(sql);
  const parts: SqlPart[] = [];
  let [from, depth] = [0, 0];
  for (const { 0: mark, index } of code.matchAll(/[();]|\bbegin\s+atomic\b|\b(?:case|end)\b|$/gi)) {
    if (mark === "" || (mark === ";" && depth === 0)) {
      const start = index - code.slice(from, index).trimStart().length;
      if (start < index) parts.push({ text: sql.slice(start, index), code: code.slice(start, index), start });
      from = index + 1;
    } else if (mark !== ";") depth = Math.max(0, depth + (/^[)e]/i.test(mark) ? -1 : 1));
  }
  return parts;
}

/** Whether the strings in a statement are themselves code. */
export function hasBody({ code }: SqlPart): boolean {
  return /^(do|create\s+(or\s+replace\s+)?(function|procedure))\b/i.test(code);
}

/** A statement with a body, with that out of its quotes. Offsets stay the same. */
export function withBodyOpen({ text }: SqlPart): string {
  const [, before, body, after] = /^(.*?\b(?:as|do)\s+)'(.*)'(.*)$/is.exec(text) ?? [];
  const tag = /\$(?:[A-Za-z_]\w*)?\$/.exec(text)?.[0];
  if (tag) return masked(text.replaceAll(tag, " ".repeat(tag.length)));
  return body === undefined ? masked(text) : masked(`${before} ${body.replaceAll("''", " '")} ${after}`);
}

export function sqlLiteral(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
