// Tests a runner against the Resume Contract. In a test:
//
//   expect(await testRunner(Runner)).toHold();
import { type ContractState, checkImplementation, contract, type Driver, type ImplementationReport } from "rmc";
import { emptyDisk, type Runner, type Step } from "./runner.ts";

const params = { tasks: 4, gate: 2, parkedCrash: true };

export function testRunner(Implementation: typeof Runner): Promise<ImplementationReport<ContractState>> {
  return checkImplementation(contract, driverFor(Implementation), { params });
}

function driverFor(Implementation: typeof Runner): Driver<ContractState> {
  let effects: Record<number, number> = {};
  const steps = Array.from({ length: params.tasks }, (_, index): Step => {
    const effect = async (): Promise<void> => {
      effects[index + 1]++;
    };
    return { gated: index + 1 === params.gate, effect };
  });
  let disk = emptyDisk();
  let runner = new Implementation(steps, disk);

  return {
    reset(initial) {
      effects = initial.effects;
      disk = emptyDisk();
      runner = new Implementation(steps, disk);
    },
    async apply(action, { v }) {
      if (action === "run" || action === "interrupt") await runner.advance();
      else if (action === "resume") await runner.resume(String(v));
      else if (action === "stray") await runner.resume("late");
      else if (action === "fork") runner.fork(String(v));
      else if (action === "crash") runner = new Implementation(steps, disk);
      else throw new Error(`The driver has no action ${action}.`);
    },
    observe: () => ({ next: runner.next, effects, ...disk }),
    expected: ({ next, effects, parked, log, branches }) => ({
      next,
      effects,
      parked,
      checkpoints: log.map(({ step }) => step),
      branches: branches.map(({ served }) => served),
    }),
  };
}
