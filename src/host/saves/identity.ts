import xxhash from "xxhash-wasm";
import { show } from "../../base/show.ts";
import { jsonOf } from "../../base/values.ts";
import type { Instance } from "../../model/configure.ts";
import { type Definition, isAboutSteps, type Property } from "../../model/definition.ts";
import { ModelError } from "../../model/model-error.ts";
import { breaksStep } from "../../model/run/properties.ts";
import { shapesIn } from "../../model/shape.ts";
import { isBuiltIn } from "../load/source.ts";

const WALKS = 8;
const WALK_STEPS = 32;

/**
 * A hash that changes when a model or its configuration does. It covers the schema, the names, the code, and what
 * the model does on a few fixed walks. Saved searches hold it, so what goes in, `show` and the packed layout included, is
 * part of their format. test/release pins it.
 */
export async function identityOf({ params, faults, definition, source }: Instance): Promise<string> {
  const { dynamics, properties } = definition;
  const actions = dynamics.actions?.map(({ name, fair, choices }) => [name, fair, choices.map((args) => show(args))]);
  const groups = dynamics.groups?.map(({ kind, actions, per }) => [kind, actions, per]) ?? [];
  // The format calls a shape's count of scalars its size.
  const shape = dynamics.shape && JSON.parse(JSON.stringify(dynamics.shape).replaceAll('"scalars":', '"size":'));
  const outline = [shape, actions, ...groups, ...(dynamics.constraints ?? []).map(() => "constraint")];
  // A built-in model is known by its behaviour, so that a release which only rewords it can still go on with a search.
  const code = source?.digest ?? (isBuiltIn(source) ? "" : functionsOf(definition));
  const goals = properties.map(({ id, form, cases = [] }) => [id, form, ...cases.map(({ args }) => show(args))]);
  const parts = [
    stated(params, source),
    faults,
    stated(source?.args ?? null, source),
    outline,
    goals,
    code,
    behaviourOf(definition),
  ];
  return (await xxhash()).h64ToString(JSON.stringify(parts));
}

/** Plain data without the values that its model implies, so that a search outlives a new setting at its default. */
export function stated<T>(data: T, source: Instance["source"]): T {
  const implied = source?.implied;
  return implied
    ? JSON.parse(JSON.stringify(data, (key, value) => (implied[key] === value ? undefined : value)))
    : data;
}

function functionsOf({ dynamics, properties }: Definition): string[] {
  const moves =
    dynamics.actions?.flatMap(({ when, run, sources }) => [when, run, ...sources.map(({ values }) => values)]) ?? [];
  const tests = properties.flatMap(({ written = [] }) => written);
  const functions = [...moves, ...tests, ...(dynamics.constraints ?? []).map(({ test }) => test)];
  return [
    ...functions.filter((part) => typeof part === "function").map(String),
    ...(dynamics.code ? [dynamics.code.text] : []),
  ];
}

function behaviourOf(definition: Definition): unknown[] {
  const stepper = definition.dynamics.stepper();
  const initial = stepper.initial();
  // A stepper's key says which slots are set, but not which members those stand for.
  const { shape } = definition.dynamics;
  const hasSlots = shape !== undefined && [...shapesIn(shape)].some(({ kind }) => kind === "collection");
  const textOf = (state: unknown): unknown => (hasSlots ? jsonOf(state) : stepper.key(state));
  const seen: unknown[] = initial.map(textOf);
  for (let walk = 0; walk < WALKS; walk++) {
    let state = initial[walk % initial.length];
    try {
      for (let step = 0; step < WALK_STEPS; step++) {
        const successors = stepper.successors(state);
        const holds = (property: Property): unknown =>
          isAboutSteps(property)
            ? successors.map((next) => breaksStep(stepper, property.predicate, state, next))
            : stepper.test(property.predicate, state);
        seen.push(definition.properties.map(holds));
        seen.push(successors.map((next) => textOf(next.state)));
        if (successors.length === 0) break;
        state = successors[(walk * (step + 1) + (walk >> step)) % successors.length].state;
      }
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
    }
  }
  return seen;
}
