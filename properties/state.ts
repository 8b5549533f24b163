// What the Resume Contract speaks of. models/contract says how it changes.

export type ContractParams = {
  readonly tasks: number;
  readonly gate: number;
  readonly values: number;
  readonly resumes: number;
  readonly crashes: number;
  readonly strays: number;
  readonly parkedCrash: boolean;
};

/** A decision as the run records it. */
export type RecoveryDecision = "continue" | "replay" | "replay-prefix" | "rerun-last" | "regate" | "rebuild" | "refuse";

/** A run of steps in sequence. Each fires one outside effect and writes one checkpoint. One, the gate, waits first. */
export interface ContractState {
  /** The step to run. One past the last means that the run has finished. */
  next: number;
  /** The highest step with a checkpoint. */
  frontier: number;
  /** For each step, how often its effect fired. */
  effects: Record<number, number>;
  /** The checkpoints, in order. */
  log: { step: number; valid: boolean }[];
  /** Waiting at the gate. */
  parked: boolean;
  /** The gate has asked, now or before. */
  asked: boolean;
  /** The answer that the main branch took. */
  answer: string | null;
  /** For each answer sent, the one that its branch was served. */
  branches: { supplied: string; served: string }[];
  /** What was decided after each crash. */
  recoveries: { frontier: number; decision: RecoveryDecision }[];
  /** Resumes sent after the run finished. */
  strays: number;
  /** Times that the gate was consumed. */
  consumptions: number;
  /** A second process has taken the approval. */
  raced: boolean;
  /** A step with a checkpoint ran again. */
  reentered: boolean;
  /** Recovery rebuilt the state instead of loading it. */
  rebuilt: boolean;
  /** That rebuilding is still under way. */
  skimming: boolean;
  /** Recovery was refused. */
  dead: boolean;
}

/** The steps, numbered from 1. */
export function stepsOf({ tasks }: ContractParams): number[] {
  return Array.from({ length: tasks }, (_, index) => index + 1);
}

/** The answers: A, B, C and so on. */
export function answersOf({ values }: ContractParams): string[] {
  return [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ".slice(0, values)];
}
