import { RmcError, unknownChoice } from "../base/errors.ts";
import { listOf } from "../base/options.ts";
import { namesIn } from "../model/configure.ts";
import {
  casesOf,
  type Definition,
  isAboutSteps,
  kindOf,
  type Predicate,
  type Property,
  type StepSeen,
} from "../model/definition.ts";
import { symmetriesIn } from "../model/shape.ts";

/** A property, or one case of it, with the numbers of its predicates. Each is -1 if it has none. */
export interface Goal {
  readonly property: Property;
  readonly bit: number;
  readonly premiseBit: number;
  /** Among the predicates of steps. An invariant has one for the states just outside a constraint. */
  readonly stepBit: number;
}

/** What a search evaluates. */
export interface Checklist {
  readonly properties: readonly Property[];
  /** One counterexample breaks all the cases of an invariant at once, but each case of another property needs its own. */
  readonly goals: readonly Goal[];
  /** Those for liveness come first, so that the graph need keep only their bits. */
  readonly predicates: readonly Predicate[];
  readonly livenessBits: number;
  /** The last of them stand for `invariantsOutside`: the invariants, as judged of the states just outside a constraint. */
  readonly stepPredicates: readonly Predicate[];
  readonly invariantsOutside: readonly Predicate[];
  readonly constraints: readonly Predicate[];
  /** The model's symmetric values, and whether the search keeps only one renaming of each state. */
  readonly symmetries: readonly (readonly string[])[];
  readonly usesSymmetry: boolean;
}

export function checklistFor(
  { dynamics: { shape, constraints = [] }, properties }: Definition,
  options: { readonly properties?: readonly string[]; readonly liveness?: boolean; readonly symmetry?: boolean },
): Checklist {
  const chosen = chosenAmong(properties, options);
  const parts = chosen.flatMap((property) => (kindOf(property) === "invariant" ? [property] : casesOf(property)));
  const predicatesOf = (liveness: boolean): Predicate[] =>
    parts
      .filter((property) => (kindOf(property) === "liveness") === liveness && !isAboutSteps(property))
      .flatMap(({ predicate, premise }) => (premise ? [predicate, premise] : [predicate]));
  const forLiveness = predicatesOf(true);
  const predicates = [...forLiveness, ...predicatesOf(false)];
  const bits = new Map<Predicate | undefined, number>(predicates.map((predicate, bit) => [predicate, bit]));
  const invariants = constraints.length > 0 ? parts.filter(({ form }) => form === "invariant") : [];
  const ofSteps = [...parts.filter(isAboutSteps), ...invariants];
  const stepPredicates = ofSteps.map(({ form, predicate }) =>
    form === "invariant" ? afterStep(predicate) : predicate,
  );
  const goals = parts.map((property) => {
    const { predicate, premise } = property;
    return {
      property,
      bit: bits.get(predicate) ?? -1,
      premiseBit: bits.get(premise) ?? -1,
      stepBit: ofSteps.indexOf(property),
    };
  });
  const symmetries = shape && options.symmetry !== false ? symmetriesIn(shape) : [];
  return {
    properties: chosen,
    ...{ goals, predicates, livenessBits: forLiveness.length, stepPredicates, constraints },
    invariantsOutside: invariants.map(({ predicate }) => predicate),
    ...{ symmetries, usesSymmetry: symmetries.length > 0 && !chosen.some(needsEveryRenaming) },
  };
}

/** A loop among merged states need not be a real one, and a witness for one value says nothing of another. */
export function needsEveryRenaming(property: Property): boolean {
  return kindOf(property) === "liveness" || (property.form === "reachable" && property.cases !== undefined);
}

function chosenAmong(properties: readonly Property[], options: Parameters<typeof checklistFor>[1]): Property[] {
  const ids = properties.map(({ id }) => id);
  const wanted = namesIn(listOf(options.properties, "properties"), ids);
  for (const id of wanted) if (!ids.includes(id)) throw unknownChoice("property", id, ids);
  return properties.filter((property) => {
    if (wanted.length > 0 && !wanted.includes(property.id)) return false;
    if (options.liveness !== false || kindOf(property) !== "liveness") return true;
    if (wanted.length === 0) return false;
    throw new RmcError("bad-option", `"${property.id}" is a liveness property, but liveness is switched off.`);
  });
}

function afterStep(predicate: Predicate): Predicate {
  return { ...predicate, test: (view) => predicate.test((view as StepSeen).after) };
}
