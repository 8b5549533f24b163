// A rule is one binding of an action. Where `each` takes values from the state, the declared binding is a template: in
// each state it offers some rules, and each of those is made when it is first offered.
import { keyOf } from "../../base/compare.ts";
import { flawIn } from "../../base/containers.ts";
import { show } from "../../base/show.ts";
import { grouped } from "../../base/text.ts";
import { copyOf } from "../../base/values.ts";
import { refusePromise } from "../callbacks.ts";
import type { Action, Args, ArgumentSource, Binding, FairnessGroup } from "../definition.ts";
import { MAX_BINDINGS } from "../each.ts";
import { dutiesIn } from "../fairness-group.ts";
import { ModelError, SpotCheckError, thrownBy } from "../model-error.ts";
import type { Cell } from "./layout.ts";
import { Snapshot } from "./snapshot.ts";

export interface Rule extends Binding {
  readonly index: number;
  readonly source: Action;
  /** Those of its arguments that could be changed. */
  readonly objects: readonly (readonly [name: string, value: Snapshot])[];
  /** Whether an argument from the state is an object that is not frozen. It may be a part of the state itself. */
  readonly isLive?: boolean;
}

/** With a `cell`, the rule is on offer only in the states where that is not 0. */
export interface RuleOffer {
  readonly rule: Rule;
  readonly cell?: Cell;
}

/** One value of an argument. Equal objects that are not frozen may be different parts of the state, so their keys differ. */
interface Pick {
  readonly value: unknown;
  readonly key: string;
  readonly cell?: Cell;
}

/** For the cache's stand-in for a collection: all that it may hold, each with the cell that says whether it does. */
export const possibleMembers = new WeakMap<object, () => readonly Omit<Pick, "key">[] | undefined>();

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
  private readonly frozenKeys = new WeakMap<object, string>();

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

  /** They are in the order of their values, whatever order the state or the function has. */
  offeredBy(template: Rule, view: unknown): RuleOffer[] {
    const offers: RuleOffer[] = [];
    const { sources } = template.source;
    const extend = (args: Args, earlier: readonly Pick[]): void => {
      const source = sources[earlier.length];
      const isLast = earlier.length === sources.length - 1;
      for (const pick of this.picksOf(template, source, view, args, isLast)) {
        const picks = [...earlier, pick];
        if (!isLast) extend({ ...args, [source.name]: pick.value }, picks);
        else
          offers.push({
            rule: this.ruleWith(
              template,
              picks.map(({ key }) => key),
              picks.map(({ value }) => value),
            ),
            cell: pick.cell,
          });
      }
    };
    extend(template.args, []);
    return offers;
  }

  /** A rule's arguments, as objects of this copy of the state. So `indexOf` finds one, and an action can change it. */
  argsOn(rule: Rule, view: unknown): Args {
    if (!rule.isLive) return rule.args;
    const args: Record<string, unknown> = Object.assign(Object.create(Object.getPrototypeOf(rule.args)), rule.args);
    for (const [at, source] of rule.source.sources.entries()) {
      const picks = this.picksOf(rule, source, view, args, false);
      args[source.name] = picks.find(({ key }) => key === rule.picks?.[at])?.value;
    }
    return args;
  }

  private picksOf(rule: Rule, { name, values }: ArgumentSource, view: unknown, args: Args, mayDefer: boolean): Pick[] {
    const { site } = rule.source;
    const owner = (): string => `\`each\` of the action ${show(rule.action)}, for ${name},`;
    let given: unknown;
    let found: readonly Omit<Pick, "key">[] | undefined;
    try {
      given = values(view, args);
      if (typeof given === "object" && given !== null) {
        found = mayDefer ? possibleMembers.get(given)?.() : undefined;
        found ??= listed(given as Partial<Iterable<unknown>>);
      }
    } catch (thrown) {
      throw thrownBy(owner(), thrown, site);
    }
    if (found === undefined) {
      refusePromise(given, owner(), site);
      throw new ModelError(
        "bad-model",
        `${owner()} must give an array, a set or a bag, but gave ${show(given)}.`,
        site,
      );
    }
    if (found.length > MAX_BINDINGS) throw tooManyBindings(rule);
    const picks = new Map<string, Pick>();
    for (const { value, cell } of found) {
      const own = this.keyOfValue(value);
      if (own === undefined) {
        throw new ModelError("bad-state", `${owner()} must give plain data, but ${flawIn(value, "a value")}.`, site);
      }
      let key = own;
      for (let copy = 2; picks.has(key) && !Object.isFrozen(value); copy++) key = `${own}#${copy}`;
      picks.set(key, { value, key, cell });
    }
    return [...picks.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
  }

  /** The rule of a template that has these values from the state, with these keys. */
  ruleWith(template: Rule, picks: readonly string[], values: readonly unknown[]): Rule {
    const rules = this.offered.get(template.index) ?? new Map<string, Rule>();
    const known = rules.get(picks.join(""));
    if (known) return known;
    const { source } = template;
    if (this.all.length >= MAX_BINDINGS) throw tooManyBindings(template);
    const given = { ...template.args, ...Object.fromEntries(source.sources.map(({ name }, at) => [name, values[at]])) };
    const isLoose = (name: string): boolean => !Object.hasOwn(template.args, name) && !Object.isFrozen(given[name]);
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
      const key = this.keyOfValue(args[name]) ?? this.identities.get(args[name]) ?? `#${this.identities.size}`;
      if (key.startsWith("#")) this.identities.set(args[name], key);
      return key;
    });
    return { action: source.name, args, fair: source.fair, groups, index, source, objects };
  }

  /** Gives nothing for what is not data. */
  private keyOfValue(value: unknown): string | undefined {
    const isFrozen = typeof value === "object" && value !== null && Object.isFrozen(value);
    const known = isFrozen ? this.frozenKeys.get(value) : undefined;
    if (known !== undefined) return known;
    const key = keyOf(value);
    if (typeof key !== "string") return undefined;
    if (isFrozen) this.frozenKeys.set(value, key);
    return key;
  }
}

/** It stops just past the limit, since a generator may never end. */
function listed(values: Partial<Iterable<unknown>>): { value: unknown }[] | undefined {
  if (typeof values[Symbol.iterator] !== "function") return undefined;
  const found: { value: unknown }[] = [];
  for (const value of values as Iterable<unknown>) if (found.push({ value }) > MAX_BINDINGS) break;
  return found;
}

function tooManyBindings({ action, source }: Rule): ModelError {
  const problem = `With the values that \`each\` of the action ${show(action)} takes from the state`;
  return new SpotCheckError(
    "too-large",
    `${problem}, the model is past the limit of ${grouped(MAX_BINDINGS)} bindings.`,
    source.site,
  );
}
