// What a report says of a scenario beside its verdicts: the bounds, what was large, and what may make a pass hollow.
import { counted, grouped } from "../../base/text.ts";
import type { ScenarioSummary } from "../definition.ts";
import type { Machine } from "./machine.ts";
import type { Plan } from "./plan.ts";
import { spanOf } from "./story.ts";

export function summaryOf({ plan, code, budgets }: Machine, cuts: ReadonlySet<string> = new Set()): ScenarioSummary {
  const { histories, states } = code.tally();
  const clocks = new Set(budgets.byId.map(({ clock }) => clock)).size;
  const sizes: [string, number][] = [
    ...plan.processes.map(({ label }, at): [string, number] => [`histories of ${label}`, histories[at]]),
    ...plan.services.map(({ name }, at): [string, number] => [`states of ${name}`, states[at]]),
    ["readings of the clock", clocks],
  ];
  const largest = sizes.filter(([, count]) => count > 1).sort((a, b) => b[1] - a[1]);
  return { bounds: phrasesFor(plan), cuts: [...cuts].slice(0, 4), sizes: Object.fromEntries(largest) };
}

/** For a complete search. */
export function hollowsOf({ plan, code, budgets, bindings }: Machine): string[] {
  const { histories, clockReader, misreads } = code.tally();
  const warnings = misreads.map((name) => `A condition reads ${name}, which that service never has. Is it misspelt?`);
  for (const [call, count] of Object.entries(plan.failures)) {
    if (count === 0 || bindings.some(({ action }) => action === `failed ${call}`)) continue;
    warnings.push(`\`failures\` names ${call}, which nothing calls.`);
  }
  for (const [call, warning] of Object.entries(plan.adapter?.expected ?? {})) {
    if (!bindings.some(({ action }) => action === call)) warnings.push(warning);
  }
  if (plan.adapter) return warnings;
  for (const { name, driver } of plan.services) {
    if (!driver || bindings.some(({ action }) => action.startsWith(`${name}.`))) continue;
    warnings.push(`Nothing calls the service "${name}". To see how far a process gets, use rmc step.`);
  }
  const idle = new Set(plan.processes.filter((_, at) => histories[at] === 0).map(({ name }) => name));
  for (const name of idle) warnings.push(`The process "${name}" never started: its \`when\` is never true.`);
  if (clockReader === undefined && plan.delays.length > 0) {
    warnings.push(
      "`delays` changes nothing, since no process or service reads the clock. A `Date.now` that was kept in a variable is the real one.",
    );
  }
  if (clockReader && budgets.byId.every(({ clock }) => clock === 0)) {
    warnings.push(
      `${clockReader} reads the clock, which never moves. To let time pass, give \`delays\`, such as ["31s"].`,
    );
  }
  return warnings;
}

function phrasesFor({ processes, crashes, failures, timeouts, delays, maxSteps, maxRetries, adapter }: Plan): string[] {
  const names = [...new Set(processes.map(({ name }) => name))];
  const copies = (name: string): number => processes.filter((each) => each.name === name).length;
  return [
    ...(adapter?.bounds ?? names.map((name) => `${counted(copies(name), "copy", "copies")} of ${name}`)),
    counted(crashes, "crash", "crashes"),
    ...Object.entries(failures).map(([call, count]) => `${counted(count, "failure")} of ${call}`),
    counted(timeouts, "timeout"),
    delays.length > 0 ? `delays of ${delays.map(spanOf).join(", ")}` : "no delays",
    `${grouped(maxSteps)} steps in a life`,
    ...(adapter ? [] : [counted(maxRetries, "retry", "retries")]),
  ];
}
