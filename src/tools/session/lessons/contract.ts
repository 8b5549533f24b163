// The six properties, liveness and fork intent.
import { contract } from "../../../../models/contract/index.ts";
import type { ContractFault } from "../../../../models/contract/options.ts";
import { forkIntent } from "../../../../models/fork-intent.ts";
import type { ContractParams } from "../../../../properties/state.ts";
import type { Lesson } from "./lesson.ts";

export const ORDER = ["Charge card", "Ship order", "Email receipt"];
const REFUND = ["Open ticket", "Pay refund", "Close ticket"];

/** The contract model with one fault on, and then off. */
function withFault(
  fault: ContractFault,
  steps: readonly string[],
  params: Partial<ContractParams> = {},
): Pick<Lesson, "family" | "picture" | "broken" | "repaired"> {
  const picture = { kind: "contract", steps } as const;
  return { family: contract, picture, broken: { params, faults: [fault] }, repaired: { params } };
}

export const contractLessons: readonly Lesson[] = [
  {
    id: "eo",
    title: "The double charge",
    topic: "effect exactly-once",
    story: [
      "An agent handles an order in three steps: (1) charge the card, (2) wait for a person to approve, then ship, (3) email a receipt. Each step has an effect on the outside world, and then saves a checkpoint.",
      "You decide what happens next, crashes included. After a crash, this runtime starts the workflow again from the top.",
    ],
    challenge: "Charge the card twice.",
    properties: ["EO"],
    ...withFault("replay-on-crash", ORDER),
    repair: "Recovery now reads the checkpoint log, and goes on after the last finished step.",
    moral: "A runtime can restart, but the world cannot. Effect exactly-once (EO): no effect fires more than once.",
  },
  {
    id: "pc",
    title: "Back over old ground",
    topic: "prefix continuation",
    story: [
      "The same order, on a more careful runtime. After a crash it rebuilds its state by walking through the finished steps, and mutes their effects on the way.",
      "Nothing is charged twice. But a model call or a price look-up in those steps may answer differently this time, and the run then goes on from a past that never happened.",
    ],
    challenge: "Make recovery go back over a finished step. Watch EO stay intact.",
    properties: ["PC"],
    ...withFault("state-rebuild", ORDER),
    repair: "Recovery now loads the saved state, and rebuilds nothing.",
    moral: "Muting effects is not resuming. Prefix continuation (PC): recovery goes on from the last checkpoint.",
  },
  {
    id: "co",
    title: "One approval, two refunds",
    topic: "consume-once",
    story: [
      "An agent handles a refund: (1) open a ticket, (2) wait for a manager to approve, then pay, (3) close the ticket. The wait is called the gate.",
      "The manager's browser is slow, and she clicks Approve again. Her second click, a stray resume, may arrive after the run has finished. This runtime takes it for a new approval.",
    ],
    challenge: "Get two refunds out of one approval.",
    properties: ["CO"],
    ...withFault("double-consume", REFUND),
    repair: "The gate now remembers that it was answered, and ignores a stray resume.",
    moral: "An approval is a ticket for one ride. Consume-once (CO): the effect behind a gate fires at most once.",
  },
  {
    id: "fd",
    title: "The answer nobody gave",
    topic: "fork determinism",
    story: [
      "The manager answers A, a full refund. Later an auditor asks what answer B, store credit, would have done. He forks the run: a new branch from the gate's checkpoint, with his own answer.",
      "This runtime finds an answer already stored with that checkpoint, and uses it without a word.",
    ],
    challenge: "Make a branch act on an answer that it did not supply.",
    properties: ["FD"],
    ...withFault("fork-ignored", REFUND),
    repair: "Each branch now stores an answer of its own.",
    moral:
      "Nothing crashed, and the result is still wrong. Fork determinism (FD): a branch gets the answer it supplied.",
  },
  {
    id: "cv",
    title: "The poisoned checkpoint",
    topic: "checkpoint validity",
    story: [
      "The step that closes the ticket has a bug: it leaves the refund's amount empty, which the state's schema forbids.",
      "This runtime checks state when it loads it, but not when it saves it. The run looks fine today. Whoever opens it next week cannot read it.",
    ],
    challenge: "Get an invalid checkpoint into the log.",
    properties: ["CV"],
    ...withFault("invalid-persist", REFUND),
    repair: "Only valid state now reaches the log.",
    moral: "Fail when writing, while the cause is near. Checkpoint validity (CV): every saved checkpoint is valid.",
  },
  {
    id: "rd",
    title: "Same crash, two endings",
    topic: "recovery determinism",
    story: [
      "An order's process dies just after the card is charged. On this runtime, what recovery does depends on timing: it may continue, or it may run the last step again. Here you choose which.",
      "Your crash test passed on Monday, so you shipped. It tells you nothing about Tuesday.",
    ],
    challenge: "Crash twice at the same checkpoint, and get two different decisions.",
    properties: ["RD"],
    ...withFault("nondeterministic-recovery", ORDER),
    repair: "Recovery now decides from the checkpoint log alone.",
    moral: "Only a repeatable recovery can be tested. Recovery determinism (RD): same checkpoint, same decision.",
  },
  {
    id: "live",
    title: "The refund that never comes",
    topic: "liveness",
    story: [
      "So far, each property said that something bad never happens. A runtime that does nothing at all keeps every one of them. Liveness says that something good does happen: the run finishes.",
      "This runtime records that it has asked the manager, but keeps the pause itself only in memory.",
    ],
    challenge: "Leave the run stuck for good, where no answer can reach it.",
    properties: ["LIVE"],
    ...withFault("volatile-interrupt", REFUND, { parkedCrash: true }),
    repair: "The pause is now saved, so it outlives the process.",
    moral:
      "Doing no harm is not enough. Liveness (LIVE): if the runtime keeps working and someone answers, the run ends.",
  },
  {
    id: "fork-intent",
    title: "Retry or fork?",
    topic: "fork intent",
    story: [
      "A gate has taken answer A, and a second message arrives. If it is a retry, the server must ignore it (CO). If it is a fork, the server must open a new branch (FD).",
      "The message does not say which it is, so this server guesses: the same value means a retry, and another value means a fork.",
    ],
    challenge: "Send a message that the server gets wrong.",
    properties: ["FD", "CO"],
    family: forkIntent,
    picture: { kind: "fork-intent" },
    broken: { params: { flag: false, policy: 2 } },
    repaired: { params: { flag: true, policy: 12 } },
    repair: "Each message now says whether it is a retry or a fork, and the server goes by that.",
    moral: "No guess works, because a retry and a fork can look the same. The sender has to say which it means.",
  },
];
