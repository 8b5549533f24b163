// What a Task's effect is taken to be, from the API that it calls and the arguments that it passes.
import {
  callOf,
  type MachineDefinition,
  type NamedState,
  type StateDefinition,
  targetsIn,
} from "../../../../models/machine/definition.ts";
import { durationOf, FOREVER } from "../../../../models/workflow/duration.ts";
import type { WorkflowStep } from "../../../../models/workflow/workflow.ts";
import { isPlainObject } from "../../../base/show.ts";
import type { RootCause } from "../dialect.ts";

export interface Guess {
  readonly fields: Partial<WorkflowStep>;
  /** What the guess rests on, such as "calls sns:publish". */
  readonly why: string;
  readonly doubt?: RootCause["doubt"];
}

/** AWS names an API that only reads with one of these verbs. */
const READS =
  /^(get|list|describe|head|query|scan|search|lookup|batchGet|batchDescribe|transactGet|(batch)?[dD]etect(?!Stack)|recognize|analyze|compare|classify|translateText|estimate|validate|simulate|decrypt|encrypt|verify$)/;
/** These have such a verb, but claim a task, send a code or fulfil an intent. */
const ONLY_SEEM_TO_READ = /^(getActivityTask|getUserAttributeVerificationCode|recognize(Text|Utterance))$/;
/** A model's answer costs money, but changes nothing. */
const INFERS = /^(bedrock|bedrockruntime):(invokeModel|converse)$/;
const TOKEN = /^(client(Request)?Token|idempotency-?(Token|Key)|messageDeduplicationId)$/i;
/** The arguments that name a job, where the service refuses a second job of that name. */
const UNIQUE_NAMES: Readonly<Record<string, string>> = {
  "sagemaker:createTrainingJob": "TrainingJobName",
  "sagemaker:createTransformJob": "TransformJobName",
  "sagemaker:createProcessingJob": "ProcessingJobName",
  "transcribe:startTranscriptionJob": "TranscriptionJobName",
};
/** How long a service remembers a token, where its API reference gives a time. */
const KEY_LIVES: Readonly<Record<string, string>> = { sqs: "5m", sns: "5m", dynamodb: "10m" };
const OVERWRITES = /^(dynamodb:(put|delete|batchWrite)Item|s3:(put|copy|delete)Objects?)$/;
const RANDOM = /States\.(UUID|MathRandom)\(|\$(uuid|random|now|millis)\(/;
const OF_ATTEMPT = /\.(State\.(RetryCount|EnteredTime)|Task\.Token)/;
const OF_RUN = /(\$\$|\$states\.context)\.Execution\.(Id|Name|StartTime)/;
/** The context object, which no state can write to. */
const OF_CONTEXT = /\$\$|\$states\.context/g;

/** What a machine may put in its data. */
interface Sources {
  readonly states: readonly NamedState[];
  readonly makesRandom: boolean;
  readonly namesRun: boolean;
}

export function guessesIn(definition: MachineDefinition, states: readonly NamedState[]): Map<string, Guess> {
  const text = JSON.stringify(definition);
  const sources = { states, makesRandom: isRandom(text), namesRun: OF_RUN.test(text) };
  return new Map(states.flatMap((named) => (named.state.Type === "Task" ? [[named.id, guess(named, sources)]] : [])));
}

function guess(task: NamedState, sources: Sources): Guess {
  const { state } = task;
  const { service, api = "", pattern } = callOf(state);
  const call = service === undefined ? undefined : `${service}:${api}`;
  const given = state.Parameters ?? state.Arguments;
  const parameters = isPlainObject(given) ? given : {};
  const waits =
    pattern === "waitForTaskToken" && ({ approval: { maxWait: FOREVER }, fires: "before-approval" } as const);
  const fields = { ...waits, ...timeoutOf(state) };
  const isHttp = call === "apigateway:invoke" || call === "http:invoke";
  const calls = call === "lambda:invoke" ? "a Lambda function" : (call ?? "a resource that rmc cannot tell");

  const reads = isHttp
    ? parameters.Method === "GET" || parameters.Method === "HEAD"
    : (READS.test(api) && !ONLY_SEEM_TO_READ.test(api)) || INFERS.test(call ?? "");
  if (reads && !waits)
    return {
      fields: { ...fields, effect: "none" },
      why: `only reads, with ${isHttp ? parameters.Method : call}`,
    };
  const isToken = (name: string): boolean => TOKEN.test(name) || name === UNIQUE_NAMES[call ?? ""];
  const [name, token] =
    Object.entries(isHttp && isPlainObject(parameters.Headers) ? parameters.Headers : parameters)
      .filter(() => service !== undefined && service !== "lambda")
      .find(([field]) => isToken(field.replace(/\.\$$/, ""))) ?? [];
  const isOpaque = isHttp || call === undefined || service === "lambda";
  const doubt = isOpaque ? "opaque" : overwrites(call, parameters) ? "overwrite" : undefined;
  if (name === undefined) return { fields, why: `calls ${calls}`, doubt };

  const key = keyOf(JSON.stringify(token), name.endsWith(".$"), task, sources);
  const keyTtl = (key !== "per-attempt" && KEY_LIVES[service as string]) || FOREVER;
  return {
    fields: { ...fields, effect: "keyed", key, keyTtl },
    why: `passes ${name.replace(/\.\$$/, "")} to ${call}`,
  };
}

/** A token that comes from the data may hold whatever an earlier state has put there. */
function keyOf(token: string, isPath: boolean, task: NamedState, sources: Sources): WorkflowStep["key"] {
  const isData = (isPath || token.includes("{%")) && token.replaceAll(OF_CONTEXT, "").includes("$");
  const mayBeRandom = isData && sources.makesRandom;
  if (RANDOM.test(token) || OF_ATTEMPT.test(token) || (mayBeRandom && isRemade(task, sources))) return "per-attempt";
  return mayBeRandom || OF_RUN.test(token) || (isData && sources.namesRun) ? "per-run" : "stable";
}

/** Whether a Retry around a task, or a Catch that leads back, can make a random value anew on the way to it. */
function isRemade({ state, within }: NamedState, { states }: Sources): boolean {
  if (within.some(({ Retry }) => Retry)) return true;
  return [state, ...within].some((own) => {
    const { States } = (states.find((named) => named.state === own) as NamedState).scope;
    const reach = (starts: readonly string[]): StateDefinition[] => {
      const found = new Set(starts);
      for (const id of found) for (const to of targetsIn(States[id])) found.add(to);
      return [...found].map((id) => States[id]);
    };
    const caught = reach(targetsIn(own)).flatMap(({ Catch = [] }) => Catch.map(({ Next }) => Next));
    return reach(caught).some((maker) => isRandom(JSON.stringify(maker)) && reach(targetsIn(maker)).includes(own));
  });
}

function isRandom(text: string): boolean {
  return RANDOM.test(text) || text.includes(".State.EnteredTime");
}

/** Whether a write puts the same values under the same key each time, or is made on a condition. */
function overwrites(call: string, parameters: Record<string, unknown>): boolean {
  const { UpdateExpression: update, ConditionExpression: condition } = parameters;
  if (RANDOM.test(JSON.stringify(parameters))) return false;
  if (call !== "dynamodb:updateItem") return OVERWRITES.test(call);
  return condition !== undefined || (typeof update === "string" && !/\bADD\b|list_append|[+-]|\$\{|\{%/i.test(update));
}

/**
 * The specification's default of 60 seconds is not the service's: the developer guide's page on the Task state gives
 * 99,999,999. A limit that comes from the data, or only a heartbeat, may be any length.
 */
function timeoutOf(state: NamedState["state"]): Pick<WorkflowStep, "timeout"> {
  const { TimeoutSeconds, TimeoutSecondsPath, HeartbeatSeconds, HeartbeatSecondsPath } = state;
  if ((TimeoutSeconds ?? TimeoutSecondsPath ?? HeartbeatSeconds ?? HeartbeatSecondsPath) === undefined) return {};
  const seconds = Number(TimeoutSeconds);
  return { timeout: Number.isSafeInteger(seconds * 1000) ? durationOf(seconds * 1000) : FOREVER };
}
