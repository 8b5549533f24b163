import { ModelError } from "../../model/model-error.ts";
import type { ServiceCall, Wait } from "../../model/scenario/code.ts";
import { brief, spanOf } from "../../model/scenario/story.ts";
import { plainOf } from "./data.ts";
import { type HistoryNode, waitKeyOf } from "./nodes.ts";

/** The error for a step that came out differently the second time. */
export function divergenceOf(who: string, first: HistoryNode, again: HistoryNode): ModelError {
  const { cause } = first;
  const before = cause.parent?.waits[cause.position];
  const when = before ? `After ${describeWait(before)}` : "At its start";
  const news = ({ waits }: HistoryNode, others: HistoryNode): Wait[] =>
    waits.filter((wait) => !others.waits.some((other) => waitKeyOf(other) === waitKeyOf(wait)));
  const deed = (node: HistoryNode, other: HistoryNode): string => {
    const outcome = node.uncaught ?? node.ending;
    const waited = news(node, other).map(describeWait).join(" and ");
    if (waited) return `came to ${waited}`;
    return outcome
      ? `${outcome.threw ? "threw" : "returned"} ${brief(plainOf(outcome.value.copy()))}`
      : "did nothing new";
  };
  const at = news(first, again)[0]?.at ?? before?.at;
  const advice =
    "It depends on something besides its replies: memory that processes share, such as a module-level cache or " +
    "counter, or a source of ids that keeps a count or a pool, as a version 7 UUID does, or that a module kept in a variable. Put shared state in a " +
    "service, make the rest inside `run`, and draw ids with crypto.randomUUID().";
  const problem = `${who} did not repeat itself. ${when}, it ${deed(first, again)} in one run, and ${deed(again, first)} in another.`;
  return new ModelError("nondeterministic", `${problem}\n${advice}${at ? `\n    at ${at}` : ""}`);
}

export function describeCall({ name, args }: ServiceCall): string {
  return `${name}(${(plainOf(args.copy()) as unknown[]).map(brief).join(", ")})`;
}

function describeWait(wait: Wait): string {
  if (wait.kind === "call") return describeCall(wait.call);
  if (wait.kind === "work") return "some cryptography";
  return wait.kind === "timer" ? `a timer of ${spanOf(wait.length)}` : wait.kind === "choice" ? "`choose`" : "`until`";
}
