import type { ContractState } from "../../../../properties/state.ts";
import { ORDER } from "../../../tools/session/lessons/contract.ts";
import type { Session } from "../../../tools/session/session.ts";
import { Chip, Firings, Lane, Lanes, StepCard, type Tone } from "./lanes.tsx";

/** The steps and the gate, with the crashes, the checkpoint log and the effect ledger beneath them. */
export function ContractPicture({ session, names = ORDER }: { session: Session; names?: readonly string[] }) {
  const run = session.state as ContractState;
  const { tasks, gate } = session.params as { tasks: number; gate: number };
  const steps = Array.from({ length: tasks }, (_, index) => index + 1);
  const nameOf = (step: number): string => (tasks === names.length && gate === 2 ? names[step - 1] : `Step ${step}`);

  const cards = steps.map((step) => {
    const [status, tone] = statusOf(run, step, gate);
    return <StepCard key={step} mark={step} name={nameOf(step)} status={status} tone={tone} follows={step > 1} />;
  });
  const crashes = steps.map((step) =>
    run.recoveries.map(
      ({ frontier, decision }, index) =>
        frontier === step && (
          <Chip key={index} tone="warn" icon="bolt">
            crash, then {decision}
          </Chip>
        ),
    ),
  );
  const checkpoints = steps.map((step) =>
    run.log
      .filter((entry) => entry.step === step)
      .map(({ valid }, index) => (
        <Chip key={index} tone={valid ? "plain" : "bad"} icon={valid ? "save" : "cross"}>
          {valid ? (index === 0 ? "saved" : "again") : "invalid"}
        </Chip>
      )),
  );
  const effects = steps.map((step) => <Firings key={step} count={run.effects[step]} />);

  // A long run scrolls, so its answers stay beneath the gate.
  const sent = <Answers run={run} />;
  const answers = tasks <= 3 ? [sent] : steps.map((step) => step === gate && sent);

  return (
    <Lanes columns={tasks}>
      <Lane name="Run" note={run.next > tasks ? "finished" : undefined} cells={cards} />
      <Lane name="Crashes" cells={crashes} />
      <Lane name="Checkpoint log" note="what the runtime knows" cells={checkpoints} />
      <Lane name="Effect ledger" note="what the world saw" cells={effects} />
      <Lane name="Answers" note="sent to the gate" cells={answers} />
    </Lanes>
  );
}

function Answers({ run: { branches, strays, consumptions } }: { run: ContractState }) {
  return (
    <>
      {branches.map(({ supplied, served }, index) => (
        <Chip key={index} tone={supplied === served ? "accent" : "bad"} icon={index === 0 ? "person" : "fork"}>
          sent {supplied}, {supplied === served ? "served" : "but served"} {served}
        </Chip>
      ))}
      {consumptions > 1 && (
        <Chip tone="bad" icon="cross">
          consumed {consumptions} times
        </Chip>
      )}
      {Array.from({ length: strays }, (_, index) => (
        <Chip key={`stray ${index}`} tone="warn" icon="person">
          stray resume
        </Chip>
      ))}
    </>
  );
}

function statusOf(run: ContractState, step: number, gate: number): [string, Tone] {
  const { next, frontier, answer } = run;
  if (step === next) {
    if (run.dead) return ["cannot be resumed", "bad"];
    if (run.parked) return ["waiting for an answer", "warn"];
    if (run.skimming) return ["being rebuilt", "bad"];
    if (step <= frontier) return ["done, but runs next", "bad"];
    if (step === gate && answer === null)
      return run.asked ? ["gate: pause forgotten", "bad"] : ["gate: asks next", "accent"];
    return ["runs next", "accent"];
  }
  if (step === gate) return answer === null ? ["gate: needs approval", "plain"] : [`gate: took ${answer}`, "good"];
  return step <= frontier ? ["done", "good"] : ["to do", "plain"];
}
