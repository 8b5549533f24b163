// Which errors a state can report, and which rule of Retry or Catch takes each.
import { canErr, type WorkflowStep } from "../workflow/workflow.ts";
import { callOf, isComputed, type Retrier, type StateDefinition } from "./definition.ts";

export const ALL = "States.ALL";
const TIMEOUT = "States.Timeout";
/** It also stands for every error of a task that no rule names. */
export const TASK_FAILED = "States.TaskFailed";
export const NO_CHOICE = "States.NoChoiceMatched";
export const TOO_MANY_FAILED = "States.ExceedToleratedFailureThreshold";
export const READER_FAILED = "States.ItemReaderFailed";
export const WRITER_FAILED = "States.ResultWriterFailed";
/** What a Fail state reports when it names no error. */
export const UNNAMED = "no name";
const HEARTBEAT = "States.HeartbeatTimeout";
const TOO_LARGE = "States.DataLimitExceeded";
const PERMISSIONS = "States.Permissions";

/** Spec, "Appendix A: Predefined Error Codes", and Guide, "Error names": those that can come from a Task. */
const OF_TASKS = [
  ...[TIMEOUT, HEARTBEAT, TOO_LARGE, PERMISSIONS, "States.QueryEvaluationError", "States.IntrinsicFailure"],
  ...["States.ResultPathMatchFailure", "States.ParameterPathFailure"],
];
/** The service passes on a branch's own error in place of States.BranchFailed, and no rule can take States.Runtime. */
export const PREDEFINED = [
  ...[...OF_TASKS, ALL, TASK_FAILED, NO_CHOICE, TOO_MANY_FAILED, READER_FAILED, WRITER_FAILED],
];

/**
 * What a service answers instead of doing the work. An error with no service's prefix, or with a package's, comes from
 * the user's code.
 */
const REFUSAL =
  /^(?!States\.)[A-Z]\w*\.(?=\w+$)\w*(Throttl|TooManyRequests|LimitExceeded|ThroughputExceeded|QuotaExceeded|SlowDown|ConditionalCheckFailed|TransactionCanceled|AlreadyExists|Duplicate|NotFound|NoSuch|ResourceConflict|InUse|CrawlerRunning|ConcurrentRunsExceeded|AccessDenied|Validation|InvalidParameter)/;

/** Guide, "Retrying after an error": the most that MaxAttempts takes. No execution lives to use them up. */
export const ENDLESS = 99_999_999;

export function isRefusalName(error: string, task: StateDefinition): boolean {
  // A function or a callback can give its own errors any name.
  const { service, pattern } = callOf(task);
  const isOwn =
    (service === "lambda" || pattern === "waitForTaskToken") && !error.toLowerCase().startsWith(`${service}.`);
  if (isOwn && !error.startsWith("States.")) return false;
  return (
    REFUSAL.test(error) || [PERMISSIONS, "States.ParameterPathFailure", "States.Http.StatusCode.429"].includes(error)
  );
}

export function isTimeout(error: string): boolean {
  return error === TIMEOUT || error === HEARTBEAT || error === "States.Http.Socket";
}

/** Spec, "Retrying after error" and "Fallback states": the first rule that matches is the only one that counts. */
export function ruleFor<R extends Pick<Retrier, "ErrorEquals">>(rules: readonly R[], error: string): R | undefined {
  return rules.find(({ ErrorEquals }) => ErrorEquals.some((name) => matches(name, error)));
}

/**
 * Guide, "Error names": States.ALL takes all but States.DataLimitExceeded, and States.TaskFailed leaves timeouts too.
 * A missed heartbeat is a States.Timeout as well.
 */
function matches(name: string, error: string): boolean {
  if (name === error || (name === TIMEOUT && error === HEARTBEAT)) return true;
  if (error === TOO_LARGE) return false;
  return name === ALL || (name === TASK_FAILED && error !== TIMEOUT && error !== HEARTBEAT);
}

/** Spec, "Retrying after error": MaxAttempts is 3 by default, and 0 forbids a retry. */
export function retriesOf(retrier: Retrier | undefined): number {
  const attempts = retrier ? Number(retrier.MaxAttempts ?? 3) : 0;
  return Number.isNaN(attempts) ? 3 : attempts;
}

export function errorNamesIn(states: readonly Pick<StateDefinition, "Retry" | "Catch">[]): string[] {
  const rules = states.flatMap(({ Retry = [], Catch = [] }) => [...Retry, ...Catch]);
  return [...new Set(rules.flatMap(({ ErrorEquals }) => ErrorEquals))];
}

/**
 * A Task can report each error that it or a state around it names, and one that none does. It can time out if it sets
 * a limit (Spec, "Timeouts"), or if a rule expects it to.
 */
export function errorsOfTask(task: StateDefinition, step: WorkflowStep, named: readonly string[]): string[] {
  const { service = "lambda" } = callOf(task);
  const canReport = (name: string): boolean =>
    name.startsWith("States.")
      ? OF_TASKS.includes(name) || name.startsWith("States.Http.")
      : service === "lambda" || !name.startsWith("Lambda.");
  const errors = [...named.filter(canReport), TASK_FAILED, ...(step.timeout === undefined ? [] : [TIMEOUT])];
  const mayErr = canErr({ ...step, errors: step.errors ?? "any" });
  return [...new Set(errors)].filter((error) => mayErr || (isTimeout(error) && step.timeout !== undefined));
}

/** Spec, "Fail State": the name may come from the data, and then it may be any. */
export function errorsOfFail({ Error: name, ErrorPath }: StateDefinition, named: readonly string[]): string[] {
  if (ErrorPath === undefined && !isComputed(name)) return [name || UNNAMED];
  return [UNNAMED, ...named.filter((other) => other !== ALL)];
}
