import { checkOptions, refuseStray } from "../base/options.ts";
import { isPlainObject, show } from "../base/show.ts";
import { requireFunction } from "./callbacks.ts";
import { declaredAt } from "./declaration.ts";
import type { Model } from "./model.ts";

export type ParamValue = number | boolean | string;
export type Params = Readonly<Record<string, ParamValue>>;

/** Parameters with the types of their defaults: `1` stands for any number. */
type Widen<T> = {
  readonly [K in keyof T]: T[K] extends number ? number : T[K] extends boolean ? boolean : string;
};

/** What a parameter means, and which values it takes. A number whose default is whole must be whole. */
export interface ParamInfo {
  readonly summary?: string;
  readonly min?: number;
  readonly max?: number;
  readonly choices?: readonly string[];
}

/** Where a worker thread can import a family. With `args`, the export is a function that makes it from them. */
export interface ModelSource {
  readonly url: string;
  /** The default export, unless named. */
  readonly export?: string;
  /** Plain data. */
  readonly args?: readonly unknown[];
  /** @internal Parameters, and fields within `args`, that a saved search leaves unsaid while they have these values. */
  readonly implied?: Params;
  /** A hash of the model's source files, by which a saved search notices that they were edited. */
  readonly digest?: string;
  /** @internal What to run in place of `url`. */
  readonly script?: ModelScript;
  /** The path of the model's file, if rmc bundled it. */
  readonly file?: string;
}

/** @internal A model's files, as the text of an async function. */
export interface ModelScript {
  /** What a stack calls it. */
  readonly name: string;
  readonly code: string;
  /** Its source map, and the folder from which the paths in that start. */
  readonly map: string;
  readonly folder: string;
}

/** The part of a family that describes it. */
export interface FamilyInfo<Pa extends Params = Params, F extends string = string, Pr extends string = string> {
  readonly name: string;
  readonly summary?: string;
  /** Each parameter, with its default. */
  readonly params?: Pa;
  readonly about?: { readonly [K in keyof NoInfer<Pa>]?: ParamInfo };
  readonly presets?: Readonly<Record<Pr, Partial<Widen<NoInfer<Pa>>>>>;
  /** Each fault, with a sentence that says what goes wrong. */
  readonly faults?: Readonly<Record<F, string>>;
  /** Lets `check(family)` use worker threads: usually `{ url: import.meta.url }`. */
  readonly source?: ModelSource;
  /** @internal For a fault, the others that can do nothing while it is on. */
  readonly overrides?: Readonly<Record<string, readonly string[]>>;
  /** @internal The same family, with settings that are not among its parameters, such as a workflow step's. */
  readonly withSettings?: (settings: Params) => Checkable & FamilyInfo;
  /** @internal The parameters under which a trace ran, from those that it recorded, which may be fewer. */
  readonly paramsOfTrace?: (recorded: Params) => Params;
}

export interface FamilySpec<S, P extends string, Pa extends Params, F extends string, Pr extends string>
  extends FamilyInfo<Pa, F, Pr> {
  /** Says what is wrong with a combination of parameters, or gives nothing. */
  readonly validate?: (params: Widen<NoInfer<Pa>>) => string | undefined;
  readonly build: (choice: {
    readonly params: Widen<NoInfer<Pa>>;
    readonly faults: Readonly<Record<NoInfer<F>, boolean>>;
  }) => Model<S, P>;
}

/** A model for each choice of parameters and faults. */
export interface Family<S, P extends string, Pa extends Params, F extends string, Pr extends string>
  extends FamilySpec<S, P, Pa, F, Pr> {
  readonly kind: "family";
  /** Carries types only. */
  readonly types?: { state: S; property: P; params: Widen<Pa>; fault: F; preset: Pr };
}

/** The types that a model or a family carries. */
export interface ModelTypes {
  state: unknown;
  property: string;
  params: object;
  fault: string;
  preset: string;
}

/** A model, a system or a family of them. */
export interface Checkable<T extends ModelTypes = ModelTypes> {
  readonly kind: "model" | "family";
  readonly types?: T;
}

const OPTIONS = ["name", "summary", "params", "about", "presets", "faults", "source", "validate", "build"];
const SYNONYMS = {
  parameters: "params",
  constants: "params",
  defaults: "params",
  description: "summary",
  model: "build",
};
/** What `about` can say of a parameter of each type, beside its summary. */
const LIMITS: Readonly<Record<string, readonly string[]>> = { number: ["min", "max"], string: ["choices"] };
const ABOUT_SYNONYMS = { minimum: "min", maximum: "max", enum: "choices", values: "choices", description: "summary" };

/** Declares a model with parameters, presets and faults that can be switched on. */
export function family<
  S,
  P extends string,
  Pa extends Params = Record<never, never>,
  F extends string = never,
  Pr extends string = never,
>(spec: FamilySpec<S, P, Pa, F, Pr>, ...stray: never[]): Family<S, P, Pa, F, Pr> {
  const site = new Error();
  const { owner, refuse } = declaredAt(site, "family");
  if (!isPlainObject(spec) || typeof spec.name !== "string") throw refuse("family needs { name, build }.");
  checkOptions(spec, { owner, refuse, known: OPTIONS, synonyms: SYNONYMS });
  refuseStray(stray, { owner, refuse });
  if (spec.validate !== undefined) requireFunction(spec.validate, `\`validate\` of ${show(spec.name)}`, site);
  if (spec.source !== undefined) {
    checkOptions(spec.source, {
      owner: "`source`",
      refuse,
      known: ["url", "export", "args", "digest"],
      internal: ["implied"],
    });
  }
  requireFunction(spec.build, `\`build\` of ${show(spec.name)}`, site);
  if (spec.faults !== undefined && !isPlainObject(spec.faults)) {
    throw refuse(`\`faults\` must map each name to a sentence; got ${show(spec.faults)}.`);
  }
  for (const [name, value] of Object.entries(spec.params ?? {})) {
    if (["number", "boolean", "string"].includes(typeof value)) continue;
    throw refuse(`The parameter ${show(name)} must default to a number, a boolean or a string; got ${show(value)}.`);
  }
  checkParameters(spec, refuse);
  return { ...spec, kind: "family" };
}

/** Refuses whatever `about` or a preset says that would have no effect. */
function checkParameters(
  { params = {}, about = {}, presets = {} }: FamilyInfo,
  refuse: (message: string) => Error,
): void {
  const known = Object.keys(params);
  for (const [name, values] of Object.entries(presets)) {
    checkOptions(values, { owner: `the preset ${show(name)}`, refuse, known });
  }
  checkOptions(about, { owner: "`about`", refuse, known });
  for (const [name, info = {}] of Object.entries(about)) {
    const type = typeof params[name];
    const owner = `the ${type} parameter ${show(name)}`;
    checkOptions(info, { owner, refuse, known: ["summary", ...(LIMITS[type] ?? [])], synonyms: ABOUT_SYNONYMS });
    const bound = [info.min, info.max].find((value) => value !== undefined && typeof value !== "number");
    if (bound !== undefined) throw refuse(`The bounds of ${owner} must be numbers; got ${show(bound)}.`);
    if (info.choices !== undefined && !Array.isArray(info.choices)) {
      throw refuse(`\`choices\` of ${owner} must be an array; got ${show(info.choices)}.`);
    }
  }
}

export function isCheckable(value: unknown): value is Checkable {
  const kind = (value as Partial<Checkable> | null | undefined)?.kind;
  return kind === "model" || kind === "family";
}
