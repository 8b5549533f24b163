import { RmcError, unknownChoice } from "../base/errors.ts";
import { listOf } from "../base/options.ts";
import { isPlainObject, show } from "../base/show.ts";
import type { Definition } from "./definition.ts";
import {
  type Checkable,
  type Family,
  type FamilyInfo,
  isCheckable,
  type ModelSource,
  type ModelTypes,
  type ParamInfo,
  type Params,
  type ParamValue,
} from "./family.ts";
import type { Model } from "./model.ts";
import { ModelError, thrownBy } from "./model-error.ts";
import { strictCopy } from "./strict-reads.ts";
import { type Addition, refuseThrownAway, subjectOf } from "./unused.ts";

/** Picks one model from a family. */
export interface Configuration<T extends ModelTypes = ModelTypes> {
  readonly preset?: T["preset"];
  /** These win over the preset. */
  readonly params?: Partial<T["params"]>;
  readonly faults?: readonly T["fault"][];
}

/** The names in a `Configuration`. */
export const CHOICES = ["preset", "params", "faults"];

/** For `checkOptions`, in any function whose options include a `Configuration`. */
export const CHOOSING = {
  hint: 'Name each one, as in { faults: ["a-fault"] }.',
  synonyms: {
    ...{ parameters: "params", constants: "params", set: "params" },
    ...{ property: "properties", invariants: "properties", only: "properties" },
    ...{ timeout: "maxTime", timeLimit: "maxTime", depth: "maxDepth", maxSteps: "maxDepth", memory: "maxMemory" },
    ...{ threads: "workers", failFast: "bail", noCache: "cache", runs: "walks", numRuns: "walks" },
  },
} as const;

/** One model, with the choices that made it. */
export interface Instance {
  readonly name: string;
  readonly params: Params;
  /** In the order that the family declares them. */
  readonly faults: readonly string[];
  readonly definition: Definition;
  readonly source?: ModelSource;
  /** What was added to a model that nothing used, and is not in this one, where no source tells whether that was meant. */
  readonly leftOut?: readonly string[];
  /** A sentence for each of its faults that another overrides. */
  readonly overridden?: readonly string[];
}

type AnyFamily = Family<unknown, string, Params, string, string>;

/** Sees any checkable as a family. A lone model is a family of one, called `name`. */
export function asFamily(subject: Checkable, name = "model"): Checkable & FamilyInfo {
  if (!isCheckable(subject)) {
    throw new RmcError("not-a-model", `Expected a model, a system or a family; got ${show(subject)}.`);
  }
  if (subject.kind === "family") return subject as AnyFamily;
  const lone: AnyFamily = { kind: "family", name, build: () => subject as Model };
  return lone;
}

/** Checks a configuration, and builds the model that it picks. */
export function configure(subject: Checkable, configuration: Configuration = {}): Instance {
  const family = asFamily(subject) as AnyFamily;
  const params = paramsOf(family, configuration);
  const readable = strictCopy(params, "parameter") as never;
  requireValid(family, readable);

  const known = Object.keys(family.faults ?? {});
  const chosen = listOf(configuration.faults, "faults");
  for (const fault of chosen) if (!known.includes(fault)) throw unknownChoice("fault", fault, known);
  const switches = Object.fromEntries(known.map((fault) => [fault, chosen.includes(fault)]));

  const built = called("build", family, () =>
    family.build({ params: readable, faults: strictCopy(switches, "fault") }),
  );
  if (built?.kind !== "model") {
    throw new RmcError("not-a-model", `\`build\` of ${show(family.name)} must return a model; got ${show(built)}.`);
  }
  const { definition, unused } = built;
  const leftOut = refuseThrownAway(unused).filter((addition) => !has(definition, addition));
  return {
    name: family.name,
    params,
    faults: known.filter((fault) => switches[fault]),
    definition,
    source: family.source,
    leftOut: leftOut.map(subjectOf),
    overridden: overriddenFaults(family, chosen).map(({ note }) => note),
  };
}

/** Each pair of faults of which one leaves the other nothing to do, with a sentence that says so. */
export function overriddenFaults(info: FamilyInfo, on: readonly string[]): { faults: string[]; note: string }[] {
  return Object.entries(info.overrides ?? {}).flatMap(([winner, losers]) =>
    losers
      .filter((loser) => on.includes(winner) && on.includes(loser))
      .map((loser) => ({ faults: [winner, loser], note: `The fault ${loser} has no effect: ${winner} overrides it.` })),
  );
}

function has({ dynamics, properties }: Definition, { method, name, site }: Addition): boolean {
  if (name === "")
    return [...(dynamics.constraints ?? []), ...(dynamics.groups ?? [])].some((own) => own.site === site);
  if (method !== "action") return properties.some(({ id }) => id === name);
  return dynamics.actions?.some((action) => action.name === name) ?? false;
}

function requireValid(family: AnyFamily, params: Params): void {
  const answerFor = (values: Params): unknown => called("validate", family, () => family.validate?.(values as never));
  const answer = answerFor(params);
  if (answer && typeof answer === "string") throw new RmcError("bad-parameter", answer);
  // `false` is no complaint in `k < 1 && "too few"`, but is one from a predicate, which says true of the defaults.
  if (!answer && (answer !== false || answerFor(family.params ?? {}) !== true)) return;
  const rule = "must return a message that says what is wrong, or nothing";
  const example = 'as in `k > 0 ? undefined : "k must be positive"`';
  throw new RmcError("bad-model", `\`validate\` of ${show(family.name)} ${rule}, ${example}; got ${show(answer)}.`);
}

/** Runs a family's own code, and gives whatever it throws the user's line. */
function called<T>(member: string, { name }: FamilyInfo, code: () => T): T {
  try {
    return code();
  } catch (thrown) {
    if (!(thrown instanceof RmcError)) throw thrownBy(`\`${member}\` of ${show(name)}`, thrown);
    throw thrown instanceof ModelError ? thrown : new ModelError(thrown.code, thrown.message, thrown);
  }
}

/** Splits at commas, except in a name that really has one. */
export function namesIn(values: readonly string[], known: readonly string[]): string[] {
  return values.flatMap((value) => (known.includes(value) ? [value] : value.split(",").map((name) => name.trim())));
}

function paramsOf(family: FamilyInfo, { preset, params = {} }: Configuration): Params {
  const defaults = family.params ?? {};
  const presets = family.presets ?? {};
  if (preset !== undefined && !Object.hasOwn(presets, preset)) {
    throw unknownChoice("preset", String(preset), Object.keys(presets));
  }
  if (!isPlainObject(params)) throw new RmcError("bad-option", `\`params\` must be an object; got ${show(params)}.`);
  const result: Record<string, ParamValue> = { ...defaults };
  for (const [name, value] of [
    ...Object.entries(preset === undefined ? {} : presets[preset]),
    ...Object.entries(params),
  ]) {
    if (!Object.hasOwn(defaults, name)) throw unknownChoice("parameter", name, Object.keys(defaults));
    if (value !== undefined) result[name] = checked(name, value, defaults[name], family.about?.[name] ?? {});
  }
  return Object.freeze(result);
}

function checked(name: string, value: unknown, standard: ParamValue, info: ParamInfo): ParamValue {
  const refuse = (what: string, closest?: number): RmcError => {
    const advice = closest === undefined ? "" : ` The nearest valid value is ${closest}.`;
    return new RmcError("bad-parameter", `The parameter ${name} must be ${what}; got ${show(value)}.${advice}`);
  };
  if (typeof standard === "boolean") {
    if (typeof value !== "boolean") throw refuse("true or false");
    return value;
  }
  if (typeof standard === "string") {
    if (typeof value !== "string") throw refuse("a string");
    if (info.choices && !info.choices.includes(value))
      throw unknownChoice("value", value, info.choices, { noun: `value of ${name}` });
    return value;
  }
  const whole = Number.isInteger(standard);
  const { min = Number.MIN_SAFE_INTEGER, max = Number.MAX_SAFE_INTEGER } = info;
  const from = info.min === undefined ? "" : ` from ${min}`;
  const what = `a ${whole ? "whole " : ""}number${from}${info.max === undefined ? "" : ` up to ${max}`}`;
  if (typeof value !== "number" || Number.isNaN(value)) throw refuse(what);
  const closest = Math.min(max, Math.max(min, whole ? Math.round(value) : value));
  if (closest !== value) throw refuse(what, closest);
  return value;
}
