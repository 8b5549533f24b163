// A second message to an answered gate is either a retry, which must be inert (CO), or a fork, which must get a new
// branch with its own value (FD). Can a server keep both promises?
import { family, model, t } from "../src/model/index.ts";

const KINDS = ["retry", "fork"] as const;
const VALUES = ["same", "other"] as const;

export interface GateMessage {
  readonly kind: (typeof KINDS)[number];
  /** Whether it carries the same value as the first answer. */
  readonly value: (typeof VALUES)[number];
}

/** What a server can see of a message: its value, and with the flag also its kind. */
export function viewOf({ kind, value }: GateMessage, flag: boolean): string {
  return flag ? `${kind}, ${value} value` : `${value} value`;
}

/** Everything that a server can tell apart. */
export function viewsOf(flag: boolean): string[] {
  return [...new Set(KINDS.flatMap((kind) => VALUES.map((value) => viewOf({ kind, value }, flag))))];
}

/** Policy number n opens a new branch for view i if bit i of n is set, and is inert for the others. */
export function branchingViews(policy: number, flag: boolean): string[] {
  return viewsOf(flag).filter((_, bit) => (policy >> bit) % 2 === 1);
}

export const forkIntent = family({
  name: "fork-intent",
  summary: "a server decides whether a second answer is a retry or a fork",
  params: { flag: false, policy: 2 },
  about: {
    flag: { summary: "a message says whether it is a retry or a fork" },
    policy: { summary: "what opens a new branch: one bit for each thing the server can see", min: 0, max: 15 },
  },
  source: { url: "rmc:fork-intent" },
  validate: ({ flag, policy }) =>
    !flag && policy > 3 ? `Without the flag there are only policies 0 to 3; got ${policy}.` : undefined,
  build({ params: { flag, policy } }) {
    const branches = (message: GateMessage): boolean => branchingViews(policy, flag).includes(viewOf(message, flag));
    const answer = t.enum("A", "B");
    return model({
      state: {
        second: t.optional(t.struct({ kind: t.enum(...KINDS), value: answer })),
        branches: t.list(answer, 2),
      },
      init: { second: null, branches: [] },
    })
      .action("answer", {
        when: (s) => s.branches.length === 0,
        run(s) {
          s.branches.push("A");
        },
        say: () => "answer A arrives, and the gated effect fires",
      })
      .action("send", {
        each: { kind: KINDS, value: VALUES },
        when: (s) => s.branches.length === 1 && s.second === null,
        run(s, message) {
          s.second = { kind: message.kind, value: message.value === "same" ? "A" : "B" };
          if (branches(message)) s.branches.push(s.second.value);
        },
        say: (_, message, { second }) =>
          `a ${message.kind} arrives with ${second?.value}; the server sees "${viewOf(message, flag)}" and ${
            branches(message) ? "opens a new branch" : "ignores it"
          }`,
      })
      .invariant("FD", (s) => s.second?.kind !== "fork" || s.branches[1] === s.second.value, {
        name: "fork determinism",
        summary: "A fork gets a new branch with its own value.",
        explain: () => "a fork got no branch of its own",
      })
      .invariant("CO", (s) => s.second?.kind !== "retry" || s.branches.length === 1, {
        name: "consume-once",
        summary: "A retry is inert.",
        explain: () => "a retry fired the gated effect again",
      });
  },
});
