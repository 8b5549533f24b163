// `s.at = { ...s.at, [k]: 1 }` reads every field and depends on none. A proxy cannot tell that from `Object.values`, or
// from a copy that is then looked at. The action's source and the stack can.
import { recentCache } from "../../base/recent.ts";

type AnyFunction = (...args: never[]) => unknown;

const TEXTS = /\/\/.*|\/\*[\s\S]*?\*\/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\$]|\\.|\$\{[\w\s.+-]*\})*`/g;
/** A template that was too much for `TEXTS`, a regular expression, a `for … in`, or a way to rebind a parameter. */
const UNCLEAR = /`|(?:[^\w)\]"\s]|\breturn)\s*\/|\b(?:in|arguments|eval)\b|(?<!\.)\bwith\b/;
const FIRST_PARAMETER = /^(?:([\w$]+)\s*=>|[\w$\s]*\(\s*([\w$]+)\s*[,)])/;
const ASSIGNMENT = /(?:[;{})]|\belse|=>)\s*([\w$]+)(?:\s*\.[\w$]+|\[[^[\]]*(?:\[[^[\]]*\][^[\]]*)*\])+\s*=\s*$/;
/** An assignment's left side is looked for within this many characters. */
const REACH = 200;

const cached = recentCache<boolean>(512);

/**
 * Whether a function's source spreads objects, and only into literals that a statement assigns to a field of its first
 * parameter, as they are or as a value in another literal. No code can then see such a copy before its new owner does.
 */
export function assignsItsSpreads(run: AnyFunction): boolean {
  const source = Function.prototype.toString.call(run);
  return source.includes("...") && cached(source, () => scan(source));
}

/** Whether `trap` was set off by `run`'s own code, and not by a function that it called, such as `Object.keys`. */
export function isSetOffBy(trap: AnyFunction, run: AnyFunction): boolean {
  const framesBelow = (top: AnyFunction): string[] => {
    const holder = { stack: "" };
    (Error as { captureStackTrace?(holder: object, top: AnyFunction): void }).captureStackTrace?.(holder, top);
    return String(holder.stack).split("\n");
  };
  const caller = framesBelow(run)[1];
  return caller !== undefined && framesBelow(trap)[2] === caller;
}

function scan(source: string): boolean {
  const code = source.replace(TEXTS, (text) => (text.startsWith("/") ? " " : '""'));
  const [head = "", bare, draft = bare] = FIRST_PARAMETER.exec(code) ?? [];
  if (draft === undefined || UNCLEAR.test(code) || mayRebind(code.slice(head.length), draft)) return false;
  const open: { readonly at: number; holdsSpread: boolean }[] = [];
  let assigns = false;
  for (const { 0: token, index } of code.matchAll(/\.\.\.|[()[\]{}]/g)) {
    const inner = open.at(-1);
    if ("([{".includes(token)) open.push({ at: index, holdsSpread: false });
    else if (inner === undefined) return false;
    else if (token === "...") inner.holdsSpread ||= code[inner.at] === "{";
    else if (open.pop()?.holdsSpread) {
      const [before, after] = [code.slice(Math.max(0, inner.at - REACH), inner.at), code.slice(index + 1)];
      const outer = open.at(-1);
      if (outer && code[outer.at] === "{" && /:\s*$/.test(before) && /^\s*[,}]/.test(after)) outer.holdsSpread = true;
      else if (ASSIGNMENT.exec(before)?.[1] === draft && /^\s*(?:[;}]|$)/.test(after)) assigns = true;
      else return false;
    }
  }
  return assigns;
}

/** A name is surely left alone where a field is taken from it, and where it is a call's first or last argument. */
function mayRebind(code: string, name: string): boolean {
  return [...code.matchAll(/(?<![\w$]|[^.]\.)[\w$]+/g)].some(({ 0: word, index }) => {
    if (word !== name) return false;
    const [before, after] = [
      code.slice(Math.max(0, index - REACH), index),
      code.slice(index + word.length).trimStart(),
    ];
    const isArgument = /\(\s*$/.test(before)
      ? !/\bcatch\s*\(\s*$/.test(before) && /^[,)]/.test(after)
      : /^\)/.test(after) && /,\s*$/.test(before);
    return !isArgument && !/^[.[]/.test(after);
  });
}
