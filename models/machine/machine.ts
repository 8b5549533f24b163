// A definition with its steps' settings, worked out into what a run can do in each state.
import { FOREVER } from "../workflow/duration.ts";
import { END, FAIL, type Workflow, type WorkflowStep } from "../workflow/workflow.ts";
import {
  type Catcher,
  innerOf,
  type MachineDefinition,
  onwardOf,
  type Retrier,
  type StateDefinition,
} from "./definition.ts";
import {
  ALL,
  ENDLESS,
  errorNamesIn,
  errorsOfFail,
  errorsOfTask,
  NO_CHOICE,
  READER_FAILED,
  retriesOf,
  ruleFor,
  TOO_MANY_FAILED,
  WRITER_FAILED,
} from "./error-names.ts";

export interface MachineNode {
  readonly id: string;
  readonly state: StateDefinition;
  readonly scope: Scope;
  /** The scopes of a Parallel's branches, or the one of a Map's items. */
  readonly inner: readonly Scope[];
  /** For a Task. */
  readonly step: WorkflowStep | undefined;
  /** The errors that it can report, before its own Retry and Catch. */
  readonly errors: readonly string[];
  readonly canSucceed: boolean;
}

/** A set of states that lead only to each other. A run is in at most one state of each. */
export interface Scope {
  readonly index: number;
  readonly definition: MachineDefinition;
  readonly owner: string | undefined;
  nodes: readonly MachineNode[];
  canSucceed: boolean;
  /** Each error that can end it, with a state that the error comes from. */
  escapes: ReadonlyMap<string, string>;
}

export class StateMachine {
  readonly workflow: Workflow;
  readonly scopes: Scope[] = [];
  readonly nodes: readonly MachineNode[];
  private readonly byId = new Map<string, MachineNode>();

  constructor(workflow: Workflow) {
    this.workflow = workflow;
    this.addScope(workflow.from as MachineDefinition, undefined, []);
    this.nodes = [...this.byId.values()];
  }

  node(id: string | null | undefined): MachineNode {
    return this.byId.get(id as string) as MachineNode;
  }

  /** A state, and then each Parallel or Map around it. */
  lineOf(node: MachineNode): MachineNode[] {
    return node.scope.owner === undefined ? [node] : [node, ...this.lineOf(this.node(node.scope.owner))];
  }

  /** The states of the same scope that `starts` lead to, themselves included. */
  reach(starts: readonly string[], follow: (node: MachineNode) => readonly string[]): Set<string> {
    const found = new Set(starts);
    for (const id of found) for (const to of follow(this.node(id))) found.add(to);
    return found;
  }

  private addScope(definition: MachineDefinition, owner: string | undefined, named: readonly string[]): Scope {
    const scope: Scope = {
      index: this.scopes.length,
      definition,
      owner,
      nodes: [],
      canSucceed: false,
      escapes: new Map(),
    };
    this.scopes.push(scope);
    scope.nodes = Object.entries(definition.States).map(([id, state]) => this.addNode(id, state, scope, named));
    const reached = [...this.reach([definition.StartAt], successorsOf)].map((id) => this.node(id));
    scope.canSucceed = reached.some((node) => node.canSucceed && onwardOf(node.state).length === 0);
    const originOf = ({ id, inner }: MachineNode, error: string): string =>
      inner.map(({ escapes }) => escapes.get(error)).find(Boolean) ?? id;
    const escaping = (node: MachineNode): [string, string][] =>
      lastingErrors(node)
        .filter((error) => !catcherFor(node, error))
        .map((error) => [error, originOf(node, error)]);
    scope.escapes = new Map(reached.flatMap(escaping).reverse());
    return scope;
  }

  private addNode(id: string, written: StateDefinition, scope: Scope, outer: readonly string[]): MachineNode {
    const step = this.workflow.steps.find((other) => other.id === id);
    const state = step ? corrected(written, step, scope.definition) : written;
    const named = [...errorNamesIn([state]), ...outer];
    const inner = innerOf(state).map((definition) => this.addScope(definition, id, named));
    const errors = [...new Set(errorsOf(state, step, inner, named))];
    const canSucceed = state.Type !== "Fail" && (inner.every((one) => one.canSucceed) || tolerates(state) !== "none");
    this.byId.set(id, { id, state, scope, inner, step, errors, canSucceed });
    return this.node(id);
  }
}

/** A step's `retry` stands for the whole Retry, its `onError` for the Catch of States.ALL, and its `next` for Next. */
function corrected(
  state: StateDefinition,
  { retry, onError, next }: WorkflowStep,
  { States }: MachineDefinition,
): StateDefinition {
  const { Catch = [] } = state;
  const named = Catch.filter(({ ErrorEquals }) => !ErrorEquals.includes(ALL));
  const isKeyword = (to: string, keyword: string): boolean => to === keyword && !Object.hasOwn(States, to);
  return {
    ...state,
    ...(retry !== undefined && { Retry: [{ ErrorEquals: [ALL], MaxAttempts: retry === FOREVER ? ENDLESS : retry }] }),
    ...(onError && { Catch: isKeyword(onError, FAIL) ? named : [...named, { ErrorEquals: [ALL], Next: onError }] }),
    ...(next && { Next: isKeyword(next, END) ? undefined : next }),
  };
}

function errorsOf(
  state: StateDefinition,
  step: WorkflowStep | undefined,
  inner: readonly Scope[],
  named: string[],
): string[] {
  if (step) return errorsOfTask(state, step, named);
  if (state.Type === "Fail") return errorsOfFail(state, named);
  // Spec, "Choice State": with no Default, it is an error if no rule matches.
  if (state.Type === "Choice") return state.Default === undefined ? [NO_CHOICE] : [];
  const passedOn = inner.flatMap(({ escapes }) =>
    [...escapes.keys()].flatMap((error) => reportedAs(state, error) ?? []),
  );
  return [...passedOn, ...(state.ItemReader ? [READER_FAILED] : []), ...(state.ResultWriter ? [WRITER_FAILED] : [])];
}

/** Spec, "Map State": how many items may fail without failing the Map. */
export function tolerates(state: StateDefinition): "none" | "some" | "all" {
  const { ToleratedFailureCount: count, ToleratedFailurePercentage: percentage } = state;
  const limits = [count ?? state.ToleratedFailureCountPath, percentage ?? state.ToleratedFailurePercentagePath];
  if (limits.every((limit) => limit === undefined || limit === 0)) return "none";
  return percentage === 100 && limits[0] === undefined ? "all" : "some";
}

/**
 * The error with which a Parallel or Map fails when one of its scopes does. Spec, "Parallel State": it is the branch's.
 * Guide, "Error names": a distributed Map, or one with a tolerance, reports only that too many items failed.
 */
export function reportedAs(state: StateDefinition, error: string): string | undefined {
  const tolerance = tolerates(state);
  if (tolerance === "all") return undefined;
  return tolerance === "some" || innerOf(state)[0].ProcessorConfig?.Mode === "DISTRIBUTED" ? TOO_MANY_FAILED : error;
}

export function retrierFor({ state }: MachineNode, error: string): Retrier | undefined {
  return ruleFor(state.Retry ?? [], error);
}

export function catcherFor({ state }: MachineNode, error: string): Catcher | undefined {
  return ruleFor(state.Catch ?? [], error);
}

/** The errors that a state's Retry can give up on. */
export function lastingErrors(node: MachineNode): string[] {
  return node.errors.filter((error) => retriesOf(retrierFor(node, error)) < ENDLESS);
}

export function onSuccess(node: MachineNode): string[] {
  return node.canSucceed ? onwardOf(node.state) : [];
}

export function onFailure(node: MachineNode): string[] {
  return lastingErrors(node).flatMap((error) => catcherFor(node, error)?.Next ?? []);
}

export function successorsOf(node: MachineNode): string[] {
  return [...onSuccess(node), ...onFailure(node)];
}
