// The application around a graph: it hands the graph an input or an answer, shows a person what the graph then asks,
// and recovers a call that crashed or failed.
import { Command, CompiledStateGraph } from "@langchain/langgraph";
import { isPlainObject, show } from "../../base/show.ts";
import { copyOf } from "../../base/values.ts";
import { GuardError } from "../../guard/errors.ts";
import { effectKey } from "../../guard/firing.ts";
import { runningConfig } from "../../guard/langgraph/effect.ts";
import { type Guardable, guardGraph } from "../../guard/langgraph/graph.ts";
import { guardSaver } from "../../guard/langgraph/saver.ts";
import { type Config, checkpointOf, INTERRUPT } from "../../guard/langgraph/types.ts";
import type { AdapterContext } from "../../host/scenario/life.ts";
import type { Remote } from "../../model/scenario/spec.ts";
import type { Checkpoints, Writer } from "./checkpoints.ts";
import { CallerStore, type GuardRows } from "./guard-rows.ts";
import { wantsOperator } from "./operator.ts";
import { ScenarioSaver, steadyCheckpointIds } from "./saver.ts";
import type { CheckedSpec, Fire } from "./spec.ts";
import type { Asked, Questions, Receiver, Sender } from "./world.ts";

export interface GraphServices {
  readonly checkpoints: Remote<Checkpoints>;
  readonly questions: Remote<Questions>;
  readonly effects: Remote<Receiver> & Record<string, (details: object, sender: Sender) => Promise<void>>;
  readonly guard: Remote<GuardRows>;
}

/** The thread was busy, and nothing was stored. Its process starts again as if it had yet to arrive. */
export const TRY_LATER = "busy, try later";
/** Its process starts again as after a failure. */
export const RECOVER_LATER = "unfinished, recover later";

/** How a call came out. A run that is stopped at a breakpoint by a rejection has `ended`. */
export type Delivery = "ended" | "paused" | typeof TRY_LATER | typeof RECOVER_LATER | `refused as ${string}`;

interface ThreadState {
  readonly config: Config;
  readonly next: readonly string[];
  readonly tasks: readonly { readonly name: string; readonly state?: Partial<ThreadState> }[];
}

interface Graph {
  readonly graph?: Graph;
  readonly checkpointer?: unknown;
  invoke(input: unknown, config: Config): Promise<unknown>;
  getState(config: Config, options: { subgraphs: boolean }): Promise<ThreadState>;
}

type Request = readonly [input: unknown, address?: { checkpoint_id: string }];

/** The class of every graph and entrypoint. */
const Pregel = Object.getPrototypeOf(Object.getPrototypeOf(CompiledStateGraph));
const [APPROVE, REJECT] = [Symbol("to approve"), Symbol("to reject")];
const THREAD = { thread_id: "thread" };
const RECOVER: Request = [null];
const REFUSALS = ["duplicate", "not-waiting", "already-answered", "needs-fork"];

/** One life of one caller. */
export class GraphCaller {
  private readonly spec: CheckedSpec;
  private readonly services: GraphServices;
  private readonly context: AdapterContext;
  private readonly writer: Writer;
  private readonly store: CallerStore | undefined;
  private graph: Graph | undefined;

  constructor(spec: CheckedSpec, services: GraphServices, context: AdapterContext, caller: number) {
    this.spec = spec;
    this.services = services;
    this.context = context;
    this.writer = [caller, context.life];
    this.store = spec.guard ? new CallerStore(services.guard, this.writer) : undefined;
    steadyCheckpointIds();
  }

  start(): Promise<Delivery> {
    return this.deliver([copyOf(this.spec.input)]);
  }

  /** The first delivery has had the person decide before any other starts. */
  async answer(number: number, isFirst: boolean): Promise<Delivery> {
    const { approve, reject, answerBy, guard } = this.spec;
    const { questions } = this.services;
    const isOpen = isFirst && reject !== undefined && (await questions.look(number)).approved === undefined;
    const asked = await questions.decide(number, !isOpen || (await this.context.choose(APPROVE, REJECT)) === APPROVE);
    const { id, question, breakpoints, approved } = asked;
    if (breakpoints && !approved) return "ended";
    // The guard passes a breakpoint only for a call that names it.
    if (breakpoints) return this.deliver(guard || answerBy === "id" ? [null, { checkpoint_id: id }] : RECOVER, id);
    const given = approved ? approve : reject;
    if (given === undefined)
      throw this.context.refuse(`is asked ${show(question)}, and graphScenario has no \`approve\` to answer with.`);
    const value = typeof given === "function" ? given(question as never) : copyOf(given);
    return this.deliver([new Command({ resume: answerBy === "id" ? { [id]: value } : value })], id);
  }

  /** Once anything of it is stored, a request is sent again only if recovery leaves its question open. */
  private async deliver(request: Request, question?: string): Promise<Delivery> {
    const { checkpoints, guard, questions } = this.services;
    const isStored =
      this.context.life > 0 &&
      (await (this.store ? guard.announce(this.writer) : checkpoints.hasStored(this.writer[0])));
    let outcome = await this.attempt(isStored ? RECOVER : request);
    const isOpen = isStored && Array.isArray(outcome) && outcome.some(({ id }) => id === question);
    if (isOpen) outcome = await this.attempt(request);
    if (!Array.isArray(outcome)) return outcome;
    if (outcome.length === 0) return "ended";
    await questions.ask(outcome);
    return "paused";
  }

  /** Gives the questions at which the graph has paused, or why it has not. */
  private async attempt(request: Request): Promise<Asked[] | Delivery> {
    try {
      return await this.invoke(request);
    } catch (error) {
      if ((error as Error | null)?.name === "NodeTimeoutError") return RECOVER_LATER;
      const code = error instanceof GuardError && this.store ? error.code : undefined;
      if (code === "ambiguous-answer" && request === RECOVER) return this.breakpoint();
      if (code === "ambiguous-answer") return "refused as ambiguous: the guard needs answerBy 'id' here";
      if (REFUSALS.includes(code as string)) return `refused as ${code}`;
      if (code === "busy") return this.store?.hasWritten ? RECOVER_LATER : TRY_LATER;
      // Another's call must be finished first.
      if (code === "unfinished" && request !== RECOVER) {
        const other = await this.attempt(RECOVER);
        return Array.isArray(other) ? this.attempt(request) : other;
      }
      if (code !== "in-doubt") throw error;
      await this.services.guard.callOperator(true);
      await this.context.until((state) => !wantsOperator(state));
      return RECOVER_LATER;
    }
  }

  private async invoke([input, address]: Request): Promise<Asked[]> {
    this.graph ??= await this.build();
    const { durability } = this.spec;
    const result = await this.graph.invoke(input, {
      configurable: { ...THREAD, ...address },
      ...(durability && { durability }),
    });
    const interrupts = (Object(result) as { [INTERRUPT]?: { id: string; value: unknown }[] })[INTERRUPT];
    return interrupts?.length === 0
      ? this.breakpoint()
      : (interrupts ?? []).map(({ id, value }) => ({ id, question: value }));
  }

  private async breakpoint(): Promise<Asked[]> {
    const graph = this.graph as Graph;
    const state = await (graph.graph ?? graph).getState({ configurable: THREAD }, { subgraphs: true });
    const breakpoints = waitingIn(state).map((before) => ({ before }));
    return breakpoints.length === 0
      ? []
      : [{ id: checkpointOf(state.config) as string, question: breakpoints[0], breakpoints }];
  }

  private async build(): Promise<Graph> {
    const { spec, store, context } = this;
    const saver = new ScenarioSaver(this.services.checkpoints, this.writer, context.choose);
    const checkpointer = (
      store ? guardSaver(saver, { ...(spec.guard === true ? {} : spec.guard), store }) : saver
    ) as never;
    const built = (await spec.build({ checkpointer, fire: this.fire, choose: context.choose })) as Graph | undefined;
    const compiled = built?.graph && typeof built.graph.invoke === "function" ? built.graph : built;
    if (typeof built?.invoke !== "function") {
      throw context.refuse(
        `got ${show(built)} from \`build\`, which must give a compiled graph, an entrypoint or an agent.`,
      );
    }
    if (!(compiled instanceof Pregel)) {
      const advice =
        'Make sure that "npm ls @langchain/langgraph" shows one version, and that your code and rmc both load it by import or both by require.';
      throw context.refuse(`got a graph from another copy of LangGraph than rmc's. ${advice}`);
    }
    if (compiled?.checkpointer !== checkpointer)
      throw context.refuse("got a graph from `build` that is not on the `checkpointer` which it was handed.");
    return store ? (guardGraph(built as unknown as Guardable) as unknown as Graph) : built;
  }

  private readonly fire: Fire = async (name, details = {}) => {
    const { effects } = this.spec;
    const { refuse } = this.context;
    if (!Object.hasOwn(effects, name))
      throw refuse(`fires ${show(name)}, which is not among the \`effects\`: ${show(Object.keys(effects))}.`);
    if (!isPlainObject(details) || Object.keys(details).some((key) => key !== "about" && key !== "key")) {
      throw refuse(`gives \`fire\` ${show(details)}, and not { about, key }.`);
    }
    const node = runningConfig().metadata?.langgraph_node as string | undefined;
    const guardKey = this.store && keyOfEffect();
    const said = Object.fromEntries(Object.entries(details).filter(([, value]) => value !== undefined));
    await this.services.effects[name](said, {
      node,
      ...(guardKey && { guarded: [guardKey, ...this.writer] as const }),
    });
  };
}

function keyOfEffect(): string | undefined {
  try {
    return effectKey();
  } catch {
    // It was fired outside the guard's `effect`, and nothing protects it.
    return undefined;
  }
}

/** The nodes that are about to run, in the innermost graphs. */
function waitingIn({ next = [], tasks = [] }: Partial<ThreadState>): string[] {
  const inner = tasks.flatMap(({ state }) => (state ? waitingIn(state) : []));
  return inner.length > 0 ? inner : [...new Set(next)];
}
