import { type ComponentChildren, Fragment } from "preact";
import { isFailure } from "../../../../models/workflow/flow.ts";
import { withParams } from "../../../../models/workflow/index.ts";
import type { WorkflowState } from "../../../../models/workflow/state.ts";
import { type LaneView, MISHAPS, type StepView, stepOf, workflowView } from "../../../../models/workflow/view.ts";
import { undoneBy, type Workflow } from "../../../../models/workflow/workflow.ts";
import { statesOf, type Trace } from "../../../model/trace.ts";
import type { Session } from "../../../tools/session/session.ts";
import { Chip, Firings, Lane, Lanes, StepCard, type Tone } from "./lanes.tsx";

const STATUSES: Readonly<Record<StepView["status"], [string, Tone]>> = {
  pending: ["to do", "plain"],
  running: ["running", "accent"],
  waiting: ["waiting for an answer", "warn"],
  approved: ["approved", "accent"],
  held: ["held for an operator", "warn"],
  recorded: ["done", "good"],
  failed: ["failed", "bad"],
  skipped: ["not run", "plain"],
};

/** How a step ends, for a step that has ended so and for one that follows. */
const OUTCOMES: Readonly<Record<string, [ended: string, follows: string]>> = {
  error: ["failed", "fails"],
  timeout: ["timed out", "times out"],
  rejected: ["rejected", "is rejected"],
  unanswered: ["got no answer", "gets no answer"],
};

/** A workflow's steps, a lane for what each worker did, the store and the effect ledger. Parallel steps share a column. */
export function WorkflowPicture({ session, workflow }: { session: Session; workflow: Workflow }) {
  const trace = session.trace as Trace<WorkflowState>;
  const { steps, lanes } = workflowView(withParams(workflow, session.params), trace);
  const count = Math.max(...steps.map(({ depth }) => depth)) + 1;
  const columns = Array.from({ length: count }, (_, column) => steps.filter(({ depth }) => depth === column));
  const nameIfShared = ({ id, depth }: StepView): string => (columns[depth].length > 1 ? `${id} ` : "");
  const eachStep = (draw: (step: StepView) => ComponentChildren) => columns.map((column) => column.map(draw));

  const cards = eachStep((step) => {
    const { id, approval, outcome = "" } = step;
    const [words, tone] = STATUSES[step.status];
    const now = approval && step.status === "pending" ? "needs approval" : (OUTCOMES[outcome]?.[0] ?? words);
    const undoes = step.undoes && `undoes ${undoneBy(step).join(", ")}`;
    const facts = [
      outcome.startsWith("chose ") ? outcome : now,
      step.retry && `retry ${step.retry}`,
      undoes,
      needsOf(step, columns),
    ];
    const status = facts.filter(Boolean).join(" · ");
    const mark = steps.indexOf(step) + 1;
    const follows = step.ways.flat(2).some(({ on }) => !isFailure(on));
    return <StepCard key={id} mark={mark} name={id} status={status} tone={tone} follows={follows} />;
  });
  const store = eachStep((step) => <Stored key={step.id} step={step} name={nameIfShared(step)} />);
  const ledger = eachStep((step) => {
    const repeats = trace.steps.filter(({ state }) => state.repeated === step.id).length;
    const name = nameIfShared(step);
    return (
      <Fragment key={step.id}>
        <Firings name={name} count={Number(step.fired || repeats > 0) + repeats} />
        {step.undone && <Chip tone="plain">{name}undone</Chip>}
        {step.isLate && <Chip tone="warn">{name}on its way</Chip>}
      </Fragment>
    );
  });
  const deeds = (lane: LaneView) =>
    columns.map((_, column) =>
      deedsOf(lane.worker, trace, steps)
        .filter((deed) => deed.column === column)
        .map(({ number, action, step }) => (
          <Chip
            key={number}
            tone={MISHAPS.includes(action) ? "warn" : number === session.position ? "accent" : "plain"}
            icon={MISHAPS.includes(action) ? "bolt" : undefined}
          >
            <i>{number}</i> {action} {step && nameIfShared(step)}
          </Chip>
        )),
    );

  return (
    <Lanes columns={count}>
      <Lane name="Steps" cells={cards} />
      {lanes.map((lane) => (
        <Lane key={lane.worker} name={`Worker ${lane.worker}`} note={noteOn(lane)} cells={deeds(lane)} />
      ))}
      <Lane name="Store" note="what the runtime knows" cells={store} />
      <Lane name="Effect ledger" note="what the world saw" cells={ledger} />
    </Lanes>
  );
}

function Stored({ step: { status, claim, keyLapsed, isIntended }, name }: { step: StepView; name: string }) {
  return (
    <>
      {(status === "recorded" || status === "failed") && (
        <Chip tone="plain" icon="save">
          {name}
          {status === "failed" && "failure "}recorded
        </Chip>
      )}
      {isIntended && (
        <Chip tone="accent" icon="save">
          {name}intent recorded
        </Chip>
      )}
      {claim !== null && (
        <Chip tone={typeof claim === "number" ? "accent" : "warn"}>
          {name}
          {typeof claim === "number" ? `claimed by worker ${claim}` : `claim ${claim}`}
        </Chip>
      )}
      {keyLapsed && <Chip tone="warn">{name}key lapsed</Chip>}
    </>
  );
}

interface Deed {
  readonly number: number;
  readonly action: string;
  readonly step: StepView | undefined;
  readonly column: number;
}

/** What a worker has done. An action that concerns no step stays in the column of the one before. */
function deedsOf(worker: number, trace: Trace<WorkflowState>, steps: readonly StepView[]): Deed[] {
  const states = statesOf(trace);
  const deeds: Deed[] = [];
  for (const [index, taken] of trace.steps.entries()) {
    if (taken.args.worker !== worker) continue;
    const id = stepOf(states[index], taken);
    const step = steps.find((one) => one.id === id);
    deeds.push({ number: index + 1, action: taken.action, step, column: step?.depth ?? deeds.at(-1)?.column ?? 0 });
  }
  return deeds;
}

/** Says what leads to a step, unless that is just the success of the one step in the column before. */
function needsOf({ ways, depth, handlesCancel }: StepView, columns: readonly StepView[][]): string | false {
  const edges = ways.flat(2);
  if (!handlesCancel && edges.every(({ on }) => on === "ok") && edges.length < 2 && !(columns[depth - 1]?.length > 1))
    return false;
  const wordsOf = ({ from, on }: (typeof edges)[number]): string => {
    if (on === "ok") return `after ${from}`;
    return `if ${from} ${OUTCOMES[on]?.[1] ?? "chooses it"}`;
  };
  const told = ways.map((way) => way.map((group) => group.map(wordsOf).join(" or ")).join(" and "));
  return [...told, handlesCancel && "on a cancel"].filter(Boolean).join(" or ");
}

function noteOn({ next }: LaneView): string {
  return next === "idle" || next === "down" ? next : `will ${next} next`;
}
