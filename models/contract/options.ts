// The parameters and faults of the Resume Contract (Sajjad Khan, "Resume Means Resume", arXiv:2608.03836).

export const presets = {
  tiny: { tasks: 3, gate: 2, values: 2, resumes: 2, crashes: 1, strays: 1 },
  small: { tasks: 3, gate: 2, values: 2, resumes: 2, crashes: 2, strays: 1 },
  paper: { tasks: 10, gate: 5, values: 4, resumes: 5, crashes: 4, strays: 4 },
};

export const params = { ...presets.small, parkedCrash: false };

export const about = {
  tasks: { summary: "steps in the run", min: 2, max: 200 },
  gate: { summary: "the step that waits for an answer; at most tasks", min: 2, max: 200 },
  values: { summary: "different answers", min: 1, max: 26 },
  resumes: { summary: "answers sent to the gate's checkpoint", min: 1, max: 100 },
  crashes: { summary: "crashes in one run", min: 0, max: 30 },
  strays: { summary: "resumes sent after the run finished", min: 0, max: 100 },
  parkedCrash: { summary: "a crash may also strike while parked" },
};

export const faults = {
  "replay-on-crash": "Recovery starts again from step 1",
  "prefix-replay": "Recovery starts again from step 1, but does not fire the gate again",
  "nondeterministic-recovery": "Recovery may continue, or may run the last finished step again",
  "fork-ignored": "A fork is served the first branch's answer",
  "invalid-persist": "The last step saves an invalid checkpoint",
  "double-consume": "A resume sent after the run finished fires the gate again",
  "regate-on-recovery": "Recovery may park at a gate that was already answered",
  "state-rebuild": "Recovery rebuilds state by walking the finished steps",
  "redeliver-effect": "Recovery may deliver the last effect again",
  "concurrent-consume": "A second process takes the same approval and fires the gate",
  "concurrent-consume-deduped": "A second process takes the same approval, but its effect is dropped",
  "volatile-interrupt": "A crash forgets that the run was parked",
  "no-recovery": "A crashed run cannot be resumed",
};

/** For a fault, the others that can do nothing while it is on. */
export const overrides = {
  "no-recovery": [
    "replay-on-crash",
    "prefix-replay",
    "nondeterministic-recovery",
    "regate-on-recovery",
    "state-rebuild",
    "redeliver-effect",
  ],
  "concurrent-consume": ["concurrent-consume-deduped"],
} satisfies Partial<Record<ContractFault, ContractFault[]>>;

export type ContractFault = keyof typeof faults;
export type ContractFaults = Readonly<Record<ContractFault, boolean>>;
