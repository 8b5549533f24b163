// `.fairness`, which is TLA+'s WF or SF on a disjunction.
import { unknownChoice } from "../base/errors.ts";
import { checkOptions } from "../base/options.ts";
import { isPlainObject, show, showArguments } from "../base/show.ts";
import { declaredAt } from "./declaration.ts";
import type { Action, Args, Duty, Fairness, FairnessGroup } from "./definition.ts";
import { ModelError } from "./model-error.ts";

/** Which bindings are fair together. */
export interface FairnessSpec {
  /** Actions that the model already has, or a system's labels. */
  readonly actions: readonly string[];
  /** The bindings that agree on these arguments are one group. Without it, all are. */
  readonly per?: readonly string[];
}

const FAIRNESS = ["weak", "strong"];

export function requireFairness(value: unknown, site: Error): asserts value is Fairness {
  if (FAIRNESS.includes(value as string)) return;
  throw new ModelError("bad-model", unknownChoice("fairness", String(value), FAIRNESS).message, site);
}

/** Checks a group as the user wrote it. A system has no `declared` actions. */
export function defineGroup(
  kind: unknown,
  spec: unknown,
  declared: readonly Action[] | undefined,
  site: Error,
): FairnessGroup {
  const signature = declaredAt(site, "fairness");
  const { refuse } = signature;
  requireFairness(kind, site);
  const example = 'as in .fairness("weak", { actions: ["send", "receive"], per: ["p"] })';
  if (!isPlainObject(spec)) throw refuse(`\`fairness\` needs its actions, ${example}; got ${show(spec)}.`);
  checkOptions(spec, { ...signature, known: ["actions", "per"], synonyms: { each: "per", by: "per", of: "actions" } });
  const { actions, per = [] } = spec;
  if (!isNames(actions) || actions.length === 0 || !isNames(per)) {
    throw refuse(`\`actions\` and \`per\` must be arrays of names, ${example}; got ${show(spec)}.`);
  }
  if (!declared && per.length > 0)
    throw refuse("A system's labels have no arguments. Give each group its labels, and no `per`.");
  for (const name of declared ? actions : []) {
    const action = declared?.find((each) => each.name === name);
    if (!action) {
      const { message } = unknownChoice("action", name, declared?.map((each) => each.name) ?? [], {
        owner: "fairness",
      });
      throw refuse(`${message}\nAn action must be declared before its fairness.`);
    }
    const missing = per.find((argument) => !action.argumentNames.includes(argument));
    if (missing === undefined) continue;
    const owner = `fairness of the action ${show(name)}`;
    throw refuse(unknownChoice("argument", missing, action.argumentNames, { owner }).message);
  }
  return { kind, actions: [...actions], per: [...per], site };
}

/** What the groups ask of one binding. `keyOf` gives equal texts for equal arguments. */
export function dutiesIn(
  groups: readonly FairnessGroup[],
  action: string,
  args: Args,
  keyOf: (name: string) => string,
): Duty[] | undefined {
  const duties = groups.flatMap(({ kind, actions, per }, number): Duty[] => {
    if (!actions.includes(action)) return [];
    const scope = showArguments(Object.fromEntries(per.map((name) => [name, args[name]])));
    const label = `The group of ${actions.join(", ")}${scope && ` for ${scope}`}`;
    return [{ kind, label, key: JSON.stringify([number, ...per.map(keyOf)]) }];
  });
  return duties.length > 0 ? duties : undefined;
}

function isNames(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((name) => typeof name === "string");
}
