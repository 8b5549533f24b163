// A small checkpoint-and-resume runner. It is ordinary code, and knows nothing of rmc.

export interface Step {
  /** The step waits for a person's answer before it runs. */
  readonly gated?: boolean;
  readonly effect: () => Promise<void>;
}

/** What survives a crash. */
export interface Disk {
  /** The number of each finished step, counted from 1. */
  readonly checkpoints: number[];
  /** One for each answer that the gate was given. The first is the main branch's. */
  readonly branches: string[];
  parked: boolean;
}

export function emptyDisk(): Disk {
  return { checkpoints: [], branches: [], parked: false };
}

export class Runner {
  /** The step to run, counted from 1. */
  next: number;
  protected readonly disk: Disk;
  private readonly steps: readonly Step[];

  /** Starts a run, or continues the one on `disk`. */
  constructor(steps: readonly Step[], disk: Disk) {
    this.steps = steps;
    this.disk = disk;
    this.next = (disk.checkpoints.at(-1) ?? 0) + 1;
  }

  /** Runs one step, or parks if it needs an answer. */
  async advance(): Promise<void> {
    if (this.steps[this.next - 1].gated) this.disk.parked = true;
    else await this.runStep();
  }

  /** Answers the gate. It does nothing unless the run is parked, so a message may safely arrive twice. */
  async resume(answer: string): Promise<void> {
    if (!this.disk.parked) return;
    this.disk.parked = false;
    this.disk.branches.push(answer);
    await this.runStep();
  }

  /** Starts another branch from the gate, with another answer. */
  fork(answer: string): void {
    this.disk.branches.push(answer);
  }

  private async runStep(): Promise<void> {
    await this.steps[this.next - 1].effect();
    this.disk.checkpoints.push(this.next++);
  }
}

/** The planted bug: on recovery it takes any saved answer to mean that the run stands just after the gate. */
export class BuggyRunner extends Runner {
  constructor(steps: readonly Step[], disk: Disk) {
    super(steps, disk);
    if (disk.branches.length > 0) this.next = steps.findIndex((step) => step.gated) + 2;
  }
}
