// What must hold of a world. ../index.ts gives each property its sentence.
import type { World } from "./world.ts";

const countOf = ({ acts }: World, effect: string, branch: string): number =>
  acts.filter((act) => act.effect === effect && act.branch === branch).length;

export const noRepeat = (world: World): boolean =>
  world.acts.every(({ effect, branch }) => countOf(world, effect, branch) === 1);

export const noSkip = (world: World): boolean =>
  world.log.every(
    ({ step, branch }) => step === "pay" || countOf(world, step === "done" ? "notify" : "pay", branch) > 0,
  );

export const oneAnswer = ({ acts, log, firstAnswer }: World): boolean =>
  [...acts, ...log].every(
    ({ branch, answer }) => answer === null || answer === (branch === "main" ? firstAnswer : "B"),
  );

export const oneFork = ({ forks }: World): boolean => forks <= 1;

export const oneOwner = ({ trespassed }: World): boolean => !trespassed;

/** An answer or a fork has been admitted. */
export const isAnswered = ({ firstAnswer, forks }: World): boolean => firstAnswer !== null || forks > 0;

/** The branch that was begun last has reached its end, and no call or effect is left open. */
export const isFinished = ({ run, log, forks }: World): boolean =>
  run.call === null &&
  run.open.length === 0 &&
  log.some(({ step, branch }) => step === "done" && branch === (forks > 0 ? `fork${forks}` : "main"));
