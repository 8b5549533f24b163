// The parts of Amazon's States Language that decide where a run goes.
//
// In this folder, "Spec" cites a section of the specification, https://states-language.net/spec.html, and "Guide" a
// page or section of the AWS Step Functions Developer Guide, https://docs.aws.amazon.com/step-functions/latest/dg/.

export const STATE_TYPES = ["Task", "Choice", "Parallel", "Map", "Wait", "Pass", "Succeed", "Fail"] as const;

/** A number, or a placeholder or an expression that stands for one. */
export type Amount = number | string;

/** A whole machine, a branch of a Parallel, or what a Map runs for each item. */
export interface MachineDefinition {
  readonly StartAt: string;
  readonly States: Readonly<Record<string, StateDefinition>>;
  readonly TimeoutSeconds?: Amount;
  readonly ProcessorConfig?: { readonly Mode?: string; readonly ExecutionType?: string };
}

export interface Retrier {
  readonly ErrorEquals: readonly string[];
  readonly MaxAttempts?: Amount;
  readonly IntervalSeconds?: Amount;
  readonly BackoffRate?: Amount;
  readonly MaxDelaySeconds?: Amount;
}

export interface Catcher {
  readonly ErrorEquals: readonly string[];
  readonly Next: string;
}

export interface StateDefinition {
  readonly Type: (typeof STATE_TYPES)[number];
  readonly Next?: string;
  readonly End?: boolean;
  readonly Retry?: readonly Retrier[];
  readonly Catch?: readonly Catcher[];
  readonly Resource?: unknown;
  readonly Parameters?: unknown;
  readonly Arguments?: unknown;
  readonly TimeoutSeconds?: Amount;
  readonly TimeoutSecondsPath?: string;
  readonly HeartbeatSeconds?: Amount;
  readonly HeartbeatSecondsPath?: string;
  readonly Choices?: readonly { readonly Next: string }[];
  readonly Default?: string;
  readonly Branches?: readonly MachineDefinition[];
  readonly ItemProcessor?: MachineDefinition;
  readonly Iterator?: MachineDefinition;
  readonly ItemReader?: unknown;
  readonly ResultWriter?: unknown;
  readonly MaxConcurrency?: Amount;
  readonly ToleratedFailureCount?: Amount;
  readonly ToleratedFailureCountPath?: string;
  readonly ToleratedFailurePercentage?: Amount;
  readonly ToleratedFailurePercentagePath?: string;
  readonly Error?: string;
  readonly ErrorPath?: string;
}

/** Spec, "Map State": `Iterator` is the older name of `ItemProcessor`. */
export function innerOf({
  Type,
  Branches = [],
  ItemProcessor,
  Iterator,
}: StateDefinition): readonly MachineDefinition[] {
  if (Type === "Map") return [(ItemProcessor ?? Iterator) as MachineDefinition];
  return Type === "Parallel" ? Branches : [];
}

export interface NamedState {
  readonly id: string;
  readonly state: StateDefinition;
  readonly scope: MachineDefinition;
  /** The Parallel and Map states that it lies in, the innermost first. */
  readonly within: readonly StateDefinition[];
}

/** Every state at any depth, as near to the order of a run as the file allows. */
export function statesIn(definition: MachineDefinition, within: readonly StateDefinition[] = []): NamedState[] {
  const { StartAt, States } = definition;
  const order = new Set([StartAt]);
  for (const follow of [onwardOf, targetsIn])
    for (const id of order) for (const to of follow(States[id])) order.add(to);
  return [...new Set([...order, ...Object.keys(States)])].flatMap((id) => [
    { id, state: States[id], scope: definition, within },
    ...innerOf(States[id]).flatMap((inner) => statesIn(inner, [States[id], ...within])),
  ]);
}

/** Where a state leads when nothing goes wrong. */
export function onwardOf({ Next, Choices = [], Default }: StateDefinition): string[] {
  return [...new Set([Next, ...Choices.map((rule) => rule.Next), Default])].filter((to) => to !== undefined);
}

export function targetsIn(state: StateDefinition): string[] {
  return [...onwardOf(state), ...(state.Catch ?? []).map(({ Next }) => Next)];
}

/** Whether a string is a `${…}` placeholder or a JSONata expression, in whole or part. */
export function isComputed(value: unknown): boolean {
  return typeof value === "string" && /\$\{|\{%/.test(value);
}

/** What a Task calls, such as `{ service: "sqs", api: "sendMessage", pattern: "waitForTaskToken" }`. */
export function callOf({ Resource }: StateDefinition): { service?: string; api?: string; pattern?: string } {
  const resource = typeof Resource === "string" ? Resource : (JSON.stringify(Resource) ?? "");
  // Guide, "Service integration patterns": a suffix of the Resource chooses the pattern.
  const pattern = /\.(sync|waitForTaskToken)(?::\d)?(?:"|$)/.exec(resource)?.[1];
  const arn = resource.replaceAll(/\$\{[^}]*\}/g, "_");
  if (/arn:[^:]*:lambda:/.test(arn)) return { service: "lambda", api: "invoke", pattern };
  const [, service, api] = /arn:[^:]*:states:[^:]*:[^:]*:(?:aws-sdk:)?([\w-]+):(\w+)/.exec(arn) ?? [];
  return service === "activity" || service === "task" ? { pattern } : { service, api, pattern };
}
