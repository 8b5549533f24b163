// A graph scenario as the user writes it, and the check of that.
import { unknownChoice } from "../../base/errors.ts";
import { checkOptions, wholeNumber } from "../../base/options.ts";
import { isPlainObject, show } from "../../base/show.ts";
import type { GuardSaverOptions } from "../../guard/langgraph/saver.ts";
import { requireFunction } from "../../model/callbacks.ts";
import { declaredAt, PROPERTIES_CHAINED } from "../../model/declaration.ts";
import { pointingAt } from "../../model/scenario/plan.ts";
import type { Choose, ScenarioBounds } from "../../model/scenario/spec.ts";

/** An outside effect. The receiver drops a repeat that has the same `key`. */
export type Fire<Effect extends string = string> = (
  name: Effect,
  details?: { readonly about?: unknown; readonly key?: string },
) => Promise<void>;

export interface GraphParts<Effect extends string = string> {
  /** A `BaseCheckpointSaver`. Its type fits any copy of LangGraph's. */
  readonly checkpointer: never;
  readonly fire: Fire<Effect>;
  readonly choose: Choose;
}

/** The type of a question, unless `approve`, `reject` or an `approvedBy` annotates its parameter with another. */
export type AnyQuestion = Readonly<Record<string, unknown>>;

export interface EffectRule<Question = never> {
  /** Whether an approved question allows the effect. With it comes the property `APPROVED:name`. */
  approvedBy?(question: Question, about: unknown): boolean;
}

/** A resume value, or a function that gives one for a question. */
type Answer<Question> = ((question: Question) => unknown) | object | string | number | boolean | null;

export interface GraphScenarioSpec<Effect extends string = string, Question = AnyQuestion>
  extends Omit<ScenarioBounds, "failures" | "maxRetries"> {
  /** Gives a compiled graph, an entrypoint or an agent, on the checkpointer that it is handed. Each call gets a new one. */
  readonly build: (parts: GraphParts<NoInfer<Effect>>) => object | Promise<object>;
  readonly input: unknown;
  readonly effects: Readonly<Record<Effect, EffectRule<Question>>>;
  readonly approve?: Answer<Question>;
  /** Without it, every answer approves. */
  readonly reject?: Answer<Question>;
  /** How often the input may arrive. By default 1. */
  readonly starts?: number;
  /** How often each answer may arrive. By default 1. */
  readonly deliveries?: number;
  /** How many calls of each effect may fail. */
  readonly failures?: Readonly<Partial<Record<NoInfer<Effect>, number>>>;
  /** Whether an answer names its question. By default "bare", which is the worse case. */
  readonly answerBy?: "bare" | "id";
  readonly durability?: "sync" | "async" | "exit";
  /** Wraps the checkpointer and the graph in the guard. */
  readonly guard?: boolean | Omit<GuardSaverOptions<never>, "store">;
  /** The most questions in one run. By default 4. */
  readonly maxQuestions?: number;
}

export type CheckedSpec = GraphScenarioSpec &
  Required<Pick<GraphScenarioSpec, "starts" | "deliveries" | "answerBy" | "maxQuestions" | "failures">>;

const OWN = [
  "build",
  "input",
  "effects",
  "approve",
  "reject",
  "starts",
  "deliveries",
  "answerBy",
  "durability",
  "guard",
];
const BOUNDS = ["crashes", "failures", "timeouts", "delays", "maxSteps", "maxQuestions"];
const SYNONYMS = { graph: "build", agent: "build", resume: "approve", answer: "approve", duplicates: "deliveries" };
const CHOICES = { answerBy: ["bare", "id"], durability: ["sync", "async", "exit"] };
const GUARD_OPTIONS = ["validate", "lease", "replayWait", "onEvent", "sameQuestion"];

/** `reserved` are the names that no effect may have. */
export function checkedSpec(spec: GraphScenarioSpec, site: Error, reserved: readonly string[]): CheckedSpec {
  const { owner, refuse } = declaredAt(site, "graphScenario");
  checkOptions(spec, {
    owner,
    refuse,
    known: [...OWN, ...BOUNDS],
    internal: ["unreduced"],
    synonyms: SYNONYMS,
    elsewhere: PROPERTIES_CHAINED,
  });
  const { build, input, effects, approve, reject, guard = false, failures = {} } = spec;
  if (typeof build !== "function") {
    throw refuse(
      `\`build\` must be a function, as in ({ checkpointer }) => builder.compile({ checkpointer }); got ${show(build)}.`,
    );
  }
  if (input === undefined || input === null) throw refuse("graphScenario needs the `input` that starts a run.");
  if (reject !== undefined && approve === undefined) throw refuse("`reject` needs `approve` beside it.");
  if (!isPlainObject(effects))
    throw refuse(`\`effects\` must name each effect, as in { refund: {} }; got ${show(effects)}.`);
  for (const [name, rule] of Object.entries(effects)) {
    if (reserved.includes(name)) throw refuse(`An effect cannot be called ${show(name)}.`);
    checkOptions(rule, {
      owner: `the effect ${show(name)}`,
      refuse,
      known: ["approvedBy"],
      hint: "Write {} for none.",
    });
    if (rule.approvedBy !== undefined) requireFunction(rule.approvedBy, `\`approvedBy\` of ${show(name)}`, site);
  }
  if (typeof guard !== "boolean") checkOptions(guard, { owner: "`guard`", refuse, known: GUARD_OPTIONS });
  checkOptions(failures, {
    owner: "`failures`",
    refuse,
    known: Object.keys(effects),
    hint: "Give a count for each effect.",
  });

  return pointingAt(site, () => {
    for (const [noun, choices] of Object.entries(CHOICES)) {
      const given = Reflect.get(spec, noun);
      if (given !== undefined && !choices.includes(given))
        throw unknownChoice("value", String(given), choices, { noun });
    }
    return {
      ...spec,
      failures,
      answerBy: spec.answerBy ?? "bare",
      starts: wholeNumber("starts", spec.starts ?? 1, 1, 4),
      deliveries: wholeNumber("deliveries", spec.deliveries ?? 1, 1, 4),
      maxQuestions: wholeNumber("maxQuestions", spec.maxQuestions ?? 4, 1, 20),
    };
  });
}
