// A rule is one binding of an action. Where `each` takes values from the state, the declared binding is a template: in
// each state it offers some rules, and each of those is made when it is first offered.
import { copyOf } from "../../base/values.ts";
import type { Action, Args, Binding, FairnessGroup } from "../definition.ts";
import { MAX_BINDINGS } from "../each.ts";
import { dutiesIn } from "../fairness-group.ts";
import type { Cell } from "./layout.ts";
import { choicesIn, isLive, keyOfValue, picksOf, tooManyBindings } from "./picks.ts";
import { Snapshot } from "./snapshot.ts";

export interface Rule extends Binding {
  readonly index: number;
  readonly source: Action;
  /** Those of its arguments that could be changed. */
  readonly objects: readonly (readonly [name: string, value: Snapshot])[];
  /** Whether an argument from the state may be a part of it. `args` then has only a copy, for labels. */
  readonly isLive?: boolean;
}

/** With a `cell`, the rule is on offer only in the states where that is not 0. */
export interface RuleOffer {
  readonly rule: Rule;
  readonly cell?: Cell;
}

export function isTemplate(rule: Rule): boolean {
  return rule.source.sources.length > 0 && rule.template === undefined;
}

export class Rules {
  /** The declared ones, and then those that have been offered. Each thread has its own order of those. */
  readonly all: Rule[];
  readonly declared: readonly Rule[];
  readonly hasTemplates: boolean;
  private readonly groups: readonly FairnessGroup[];
  /** For each template, its rules by their picks. */
  private readonly offered = new Map<number, Map<string, Rule>>();
  /** Keys for the fixed arguments that are not data. */
  private readonly identities = new Map<unknown, string>();

  constructor(actions: readonly Action[], groups: readonly FairnessGroup[]) {
    this.groups = groups;
    const snapshots = new Map<unknown, Snapshot>();
    const objectsIn = (args: Args): Rule["objects"] =>
      Object.entries(args).flatMap(([name, value]) => {
        if (typeof value !== "object") return [];
        const snapshot = snapshots.get(value) ?? new Snapshot(value);
        snapshots.set(value, snapshot);
        return snapshot.isEmpty ? [] : [[name, snapshot] as const];
      });
    let index = 0;
    this.declared = actions.flatMap((source) =>
      source.choices.map((args) => this.ruleOf(source, args, index++, objectsIn(args))),
    );
    this.all = [...this.declared];
    this.hasTemplates = this.declared.some(isTemplate);
  }

  offeredBy(template: Rule, view: unknown): RuleOffer[] {
    return choicesIn(template.source, template.args, view).map((picks) => {
      const [keys, values] = [picks.map(({ key }) => key), picks.map(({ value }) => value)];
      return { rule: this.ruleWith(template, keys, values), cell: picks[picks.length - 1].cell };
    });
  }

  /** A rule's arguments, as objects of this copy of the state. So `indexOf` finds one, and an action can change it. */
  argsOn(rule: Rule, view: unknown): Args {
    if (!rule.isLive) return rule.args;
    const args: Record<string, unknown> = Object.assign(Object.create(Object.getPrototypeOf(rule.args)), rule.args);
    for (const [at, source] of rule.source.sources.entries()) {
      const picks = picksOf(rule.source, source, view, args);
      const wanted = rule.picks?.[at] as string;
      // A spot check may have put an equal member in the place of a live value, or the other way round.
      const pick = picks.find(({ key }) => key === wanted) ?? picks.find(({ valueKey }) => wanted.startsWith(valueKey));
      args[source.name] = pick?.value;
    }
    return args;
  }

  /** The rule of a template that has these values from the state, with these keys. */
  ruleWith(template: Rule, picks: readonly string[], values: readonly unknown[]): Rule {
    const rules = this.offered.get(template.index) ?? new Map<string, Rule>();
    const known = rules.get(picks.join(""));
    if (known) return known;
    const { source } = template;
    if (this.all.length >= MAX_BINDINGS) throw tooManyBindings(source);
    const given = { ...template.args, ...Object.fromEntries(source.sources.map(({ name }, at) => [name, values[at]])) };
    const isLoose = (name: string): boolean => !Object.hasOwn(template.args, name) && isLive(given[name]);
    const names = source.argumentNames;
    const args = Object.fromEntries(names.map((name) => [name, isLoose(name) ? copyOf(given[name]) : given[name]]));
    const rule: Rule = {
      ...this.ruleOf(source, Object.freeze(args), this.all.length, template.objects),
      template: template.index,
      picks,
      isLive: names.some(isLoose),
    };
    this.all.push(rule);
    this.offered.set(template.index, rules.set(picks.join(""), rule));
    return rule;
  }

  private ruleOf(source: Action, args: Args, index: number, objects: Rule["objects"]): Rule {
    const groups = dutiesIn(this.groups, source.name, args, (name) => {
      const key = keyOfValue(args[name]) ?? this.identities.get(args[name]) ?? `#${this.identities.size}`;
      if (key.startsWith("#")) this.identities.set(args[name], key);
      return key;
    });
    return { action: source.name, args, fair: source.fair, groups, index, source, objects };
  }
}
