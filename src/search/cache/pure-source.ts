import { recentCache } from "../../base/recent.ts";

const HARMLESS = /\b(?:const|let|var)\s[^=;]*=|=>|[=!]==?|(?<![<>])[<>]=/g;
const CHANGES =
  /=|\+\+|--|\bdelete\b|\[native code\]|\.\s*(?:add|set|push|pop|shift|unshift|splice|clear|next|sort|reverse|fill|assign)\s*\(/;

const cached = recentCache<boolean>(512);

/** Whether a function's own source shows no way of changing anything. What it calls is not seen. */
export function looksPure(test: unknown): boolean {
  if (typeof test !== "function" || test.length > 1) return false;
  const source = Function.prototype.toString.call(test);
  return cached(source, () => !CHANGES.test(source.replace(HARMLESS, " ")));
}
