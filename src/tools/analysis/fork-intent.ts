import { branchingViews, forkIntent, viewsOf } from "../../../models/fork-intent.ts";
import type { Style } from "../../base/text.ts";
import { renderColumns } from "../../formats/text/layout.ts";
import { renderCounterexample, type TextOptions } from "../../formats/text/report.ts";
import type { Report } from "../../results/reports.ts";
import { checkHere } from "../../search/check-here.ts";

export interface PolicyResult {
  /** Whether a message says that it is a retry or a fork. */
  readonly flag: boolean;
  /** What the server does for each thing that it can see. */
  readonly policy: Readonly<Record<string, "new branch" | "inert">>;
  readonly report: Report;
}

/** Searches the fork-intent model under every policy, without the flag and with it. */
export function checkEveryPolicy(cache?: boolean): PolicyResult[] {
  return [false, true].flatMap((flag) =>
    Array.from({ length: 2 ** viewsOf(flag).length }, (_, number): PolicyResult => {
      const branching = branchingViews(number, flag);
      return {
        flag,
        policy: Object.fromEntries(
          viewsOf(flag).map((view) => [view, branching.includes(view) ? "new branch" : "inert"]),
        ),
        report: checkHere(forkIntent, { params: { flag, policy: number }, cache }),
      };
    }),
  );
}

export function renderPolicies(results: readonly PolicyResult[], options: TextOptions & { style: Style }): string {
  const { style } = options;
  const sections = [
    "A second message to an answered gate is either a retry, which must be inert (CO),\nor a fork, which must get a new branch with its own value (FD).",
  ];
  for (const flag of [false, true]) {
    const all = results.filter((result) => result.flag === flag);
    const working = all.filter(({ report }) => report.verdict === "holds");
    const seen = flag
      ? "If the message also says which kind it is"
      : "If the server sees only whether the value differs";
    sections.push(
      style.bold(
        `${seen}, ${working.length} of ${all.length} policies ${working.length === 1 ? "keeps" : "keep"} both.`,
      ),
    );
    for (const { policy, report } of flag ? working : all) {
      const verdict = report.verdict === "holds" ? `: ${style.green("FD and CO hold")}` : "";
      const rules = Object.entries(policy).map(([view, choice]) => [view, `→ ${choice}`]);
      sections.push(`${style.cyan(`Policy ${report.params.policy}`)}${verdict}\n${renderColumns(rules)}`);
      const broken = report.properties.find((property) => property.verdict === "violated");
      if (broken) sections.push(renderCounterexample(broken, options).replace(/^(?=.)/gm, "  "));
    }
  }
  sections.push("To search one policy: rmc explore fork-intent --set flag=false --set policy=2");
  return sections.join("\n\n");
}
