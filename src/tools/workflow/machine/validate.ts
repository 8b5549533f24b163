// Refuses a definition that is not a state machine, or that has a construct whose meaning rmc does not know. "Spec" is
// https://states-language.net/spec.html.
import { type MachineDefinition, STATE_TYPES, type StateDefinition } from "../../../../models/machine/definition.ts";
import { ALL } from "../../../../models/machine/error-names.ts";
import { unknownChoice } from "../../../base/errors.ts";
import { isPlainObject } from "../../../base/show.ts";
import { type FieldPath, type Locate, type Problem, refusal } from "../problems.ts";
import { given, got, spelt } from "../values.ts";

const MOST_STATES = 400;
const MOST_DEPTH = 8;

// Spec, "Top-level fields", "Table of State Types and Fields", and the section of each type.
const OF_SCOPE = ["StartAt", "States", "Comment", "Version", "TimeoutSeconds", "QueryLanguage", "ProcessorConfig"];
const COMMON = ["Type", "Comment", "QueryLanguage"];
const DATA = ["InputPath", "OutputPath", "Output", "Assign"];
const ONWARD = [...DATA, "Next", "End"];
const WORK = [...ONWARD, "Retry", "Catch", "Parameters", "Arguments", "ResultPath", "ResultSelector"];
const withPaths = (...names: string[]): string[] => names.flatMap((name) => [name, `${name}Path`]);
const FIELDS: Readonly<Record<StateDefinition["Type"], readonly string[]>> = {
  Task: [...WORK, "Resource", "Credentials", ...withPaths("TimeoutSeconds", "HeartbeatSeconds")],
  Choice: [...DATA, "Choices", "Default"],
  Parallel: [...WORK, "Branches"],
  Map: [
    ...[...WORK, "ItemProcessor", "Iterator", "ItemReader", "ItemSelector", "ItemBatcher", "ResultWriter", "Label"],
    ...withPaths("Items", "MaxConcurrency", "ToleratedFailureCount", "ToleratedFailurePercentage"),
  ],
  Wait: [...ONWARD, ...withPaths("Seconds", "Timestamp")],
  Pass: [...ONWARD, "Parameters", "Result", "ResultPath"],
  Succeed: DATA,
  Fail: withPaths("Error", "Cause"),
};
const OF_RETRIER = [
  "ErrorEquals",
  "IntervalSeconds",
  "MaxAttempts",
  "BackoffRate",
  "MaxDelaySeconds",
  "JitterStrategy",
  "Comment",
];
const OF_CATCHER = ["ErrorEquals", "Next", "ResultPath", "Output", "Assign", "Comment"];
const AMOUNTS = /^(MaxAttempts|BackoffRate|MaxConcurrency|\w*Seconds|ToleratedFailure(Count|Percentage))$/;

type Fields = Record<string, unknown>;

/** Gives the definition, and the path of each state in it. */
export function validateMachine(
  data: unknown,
  locate: Locate,
): { definition: MachineDefinition; paths: Map<string, FieldPath> } {
  const validator = new Validator();
  validator.scope(data, ["from"], 0);
  if (validator.problems.length > 0) throw refusal(validator.problems, locate);
  return { definition: data as MachineDefinition, paths: validator.paths };
}

class Validator {
  readonly problems: Problem[] = [];
  readonly paths = new Map<string, FieldPath>();

  scope(data: unknown, path: FieldPath, depth: number): undefined {
    if (!this.fields(data, path, "a state machine", OF_SCOPE)) return;
    const { States, StartAt } = data;
    if (!isPlainObject(States))
      return this.refuse([...path, "States"], `States must map each name to a state; ${got(States)}.`);
    if (depth > MOST_DEPTH) return this.refuse(path, `Parallel and Map nest deeper than the limit of ${MOST_DEPTH}.`);
    const names = Object.keys(States);
    if (this.paths.size + names.length > MOST_STATES)
      return this.refuse(path, `This passes the limit of ${MOST_STATES} states.`);
    this.target(StartAt, [...path, "StartAt"], names);
    for (const name of names) {
      const at = [...path, "States", name];
      // Spec, "States": a name is unique in the whole machine.
      if (this.paths.has(name)) this.refuse(at, `The state name "${name}" is used twice.`);
      if (name === "__proto__" || name.trim() === "") this.refuse(at, `A state cannot be called "${name}".`);
      this.paths.set(name, at);
    }
    for (const name of names) this.state(States[name], [...path, "States", name], names, depth);
  }

  private state(state: unknown, path: FieldPath, names: readonly string[], depth: number): undefined {
    const name = String(path.at(-1));
    if (!isPlainObject(state) && OF_SCOPE.includes(name))
      return this.refuse(path, `${name} belongs beside States, not in it.`);
    if (!isPlainObject(state))
      return this.refuse(path, `The state "${name}" must be an object with a Type; ${got(state)}.`);
    const type = STATE_TYPES.find((known) => known === state.Type);
    if (state.Type === undefined) return this.refuse(path, `The state "${name}" has no Type.`);
    if (!type)
      return this.refuse(
        [...path, "Type"],
        unknownChoice("value", String(state.Type), STATE_TYPES, { noun: "Type" }).message,
      );
    this.fields(state, path, `a ${type} state`, [...COMMON, ...FIELDS[type]]);
    const needs = (field: string): void => this.refuse(path, `The ${type} state "${name}" needs ${field}.`);

    // Spec, "Transitions".
    const ends = state.End === true || state.End === "true";
    if (FIELDS[type].includes("Next") && ends === (state.Next !== undefined))
      needs(ends ? 'only one of Next and "End": true' : 'Next, or "End": true');
    for (const field of ["Next", "Default"])
      if (state[field] !== undefined) this.target(state[field], [...path, field], names);
    this.rules(state, "Retry", path, (rule, at) => this.fields(rule, at, "a Retrier", OF_RETRIER));
    this.rules(state, "Catch", path, (rule, at) => {
      if (this.fields(rule, at, "a Catcher", OF_CATCHER)) this.target(rule.Next, [...at, "Next"], names);
    });

    if (type === "Task" && !state.Resource) needs("a Resource");
    if (type === "Fail" && !["string", "undefined"].includes(typeof state.Error)) needs("a string as its Error");
    if (
      type === "Choice" &&
      !this.each(state.Choices, [...path, "Choices"], (rule, at) =>
        this.target((rule as Fields | null)?.Next, [...at, "Next"], names),
      )
    ) {
      needs("a list of Choices");
    }
    if (
      type === "Parallel" &&
      !this.each(state.Branches, [...path, "Branches"], (branch, at) => this.scope(branch, at, depth + 1))
    ) {
      needs("a list of Branches");
    }
    if (type === "Map") {
      const fields = ["ItemProcessor", "Iterator"].filter((field) => state[field] !== undefined);
      if (fields.length === 1) this.scope(state[fields[0]], [...path, fields[0]], depth + 1);
      else needs("one ItemProcessor");
    }
  }

  /** Spec, "Retrying after error" and "Fallback states". */
  private rules(
    state: Fields,
    field: string,
    path: FieldPath,
    check: (rule: unknown, at: FieldPath) => void,
  ): undefined {
    const rules = state[field];
    if (rules === undefined) return;
    if (!Array.isArray(rules)) return this.refuse([...path, field], `${field} must be a list; ${got(rules)}.`);
    this.each(rules, [...path, field], (rule, at) => {
      check(rule, at);
      const errors = (rule as Fields | null)?.ErrorEquals;
      if (!Array.isArray(errors) || errors.length === 0 || errors.some((error) => typeof error !== "string")) {
        this.refuse([...at, "ErrorEquals"], `ErrorEquals must list the names of errors; ${got(errors)}.`);
      } else if (errors.includes(ALL) && (errors.length > 1 || at.at(-1) !== rules.length - 1)) {
        this.refuse([...at, "ErrorEquals"], `${ALL} must stand alone, in the last rule of ${field}.`);
      }
    });
  }

  /** Checks each item, and says whether there were any. */
  private each(list: unknown, path: FieldPath, check: (item: unknown, at: FieldPath) => void): boolean {
    const items: unknown[] = Array.isArray(list) ? list : [];
    for (const [index, item] of items.entries()) check(item, [...path, index]);
    return items.length > 0;
  }

  /** Spec, "Parallel State": no state leads out of its own States. */
  private target(name: unknown, path: FieldPath, names: readonly string[]): void {
    if (typeof name !== "string")
      this.refuse(path, `${String(path.at(-1))} must be the name of a state; ${got(name)}.`);
    else if (this.paths.has(name) && !names.includes(name))
      this.refuse(path, `"${name}" is outside this branch, and no state can lead there.`);
    else if (!names.includes(name)) this.refuse(path, unknownChoice("step", name, names, { noun: "state" }).message);
  }

  private fields(data: unknown, path: FieldPath, what: string, known: readonly string[]): data is Fields {
    if (!isPlainObject(data)) {
      this.refuse(path, `Expected ${what}; ${got(data)}.`);
      return false;
    }
    for (const [field, value] of Object.entries(given(data))) {
      const meant = spelt(field, known);
      if (!known.includes(field)) {
        const wording = { noun: "field", owner: what, synonyms: meant ? { [field]: meant } : {} };
        this.refuse([...path, field], unknownChoice("key", field.slice(0, 80), known, wording).message);
      } else if (AMOUNTS.test(field) && typeof value !== "string" && !(typeof value === "number" && value >= 0)) {
        this.refuse([...path, field], `${field} must be a number that is not negative; ${got(value)}.`);
      }
    }
    return true;
  }

  private refuse(path: FieldPath, message: string): undefined {
    this.problems.push({ path, message });
  }
}
