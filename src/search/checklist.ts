import { RmcError, unknownChoice } from "../base/errors.ts";
import { listOf } from "../base/options.ts";
import { namesIn } from "../model/configure.ts";
import { type Definition, kindOf, type Predicate, type Property } from "../model/definition.ts";

/** A property, with the numbers of its predicates. */
export interface Goal {
  readonly property: Property;
  readonly bit: number;
  /** -1 if it has no premise. */
  readonly premiseBit: number;
}

/** What a search evaluates. */
export interface Checklist {
  readonly goals: readonly Goal[];
  /** Those for liveness come first, so that the graph need keep only their bits. */
  readonly predicates: readonly Predicate[];
  readonly livenessBits: number;
}

export function checklistFor(
  { properties }: Definition,
  options: { readonly properties?: readonly string[]; readonly liveness?: boolean },
): Checklist {
  const ids = properties.map(({ id }) => id);
  const wanted = namesIn(listOf(options.properties, "properties"), ids);
  for (const id of wanted) if (!ids.includes(id)) throw unknownChoice("property", id, ids);

  const chosen = properties.filter((property) => {
    if (wanted.length > 0 && !wanted.includes(property.id)) return false;
    if (options.liveness !== false || kindOf(property) !== "liveness") return true;
    if (wanted.length === 0) return false;
    throw new RmcError("bad-option", `"${property.id}" is a liveness property, but liveness is switched off.`);
  });
  const predicatesOf = (liveness: boolean): Predicate[] =>
    chosen
      .filter((property) => (kindOf(property) === "liveness") === liveness)
      .flatMap(({ predicate, premise }) => (premise ? [predicate, premise] : [predicate]));
  const forLiveness = predicatesOf(true);
  const predicates = [...forLiveness, ...predicatesOf(false)];
  const goals = chosen.map((property) => ({
    property,
    bit: predicates.indexOf(property.predicate),
    premiseBit: property.premise ? predicates.indexOf(property.premise) : -1,
  }));
  return { goals, predicates, livenessBits: forLiveness.length };
}
