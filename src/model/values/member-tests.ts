// The one way in which the test of a query is called.
import { show } from "../../base/show.ts";
import { Misuse } from "../model-error.ts";

export type MemberTest = (member: unknown, ...more: never[]) => unknown;

/** `undefined` counts as false, as it may come from a field that one case lacks, unless the test can give nothing else. */
export function passes(test: MemberTest, member: unknown): boolean {
  const result = test(member);
  if (result !== undefined) return Boolean(result);
  const source = Function.prototype.toString.call(test);
  if (!source.endsWith("}") || /\breturn\b|\[native code\]/.test(source)) return false;
  throw new Misuse("not-boolean", "gave a query a test that returns nothing. Is a `return` missing?");
}

export function requireTest(query: string, test: unknown): void {
  if (typeof test === "function") return;
  const advice = "To look for one member, use `has`, or a test such as `(m) => m.id === id`.";
  throw new Misuse("bad-model", `called \`${query}\` with ${show(test)}, but it takes a function. ${advice}`);
}
