// A delivery is one admission, as in src/guard/admission.ts. Each later step is one write to the store or the saver.
import { admit, type CallRequest } from "../../../src/guard/core/admit.ts";
import { begin, close, effectIdentity } from "../../../src/guard/core/effects.ts";
import {
  type Anchors,
  isRefusal,
  pruned,
  prunedRecord,
  ROOT,
  type RunRecord,
  release,
} from "../../../src/guard/core/run.ts";
import { type Faults, MESSAGES, MOST_TURNS, type World, type WorldHead, type WorldMessage } from "./world.ts";

type Changes = Partial<World> | null;

const CLAIMANT = { owner: "caller", now: 0, lease: 1 };
const VERBS = { apply: "stores a new start", act: "acts", commit: "commits", release: "releases" };

const anchorsOf = (head: WorldHead | null): Anchors => (head ? { [ROOT]: head.id } : {});
const adding = <T extends string>(list: readonly T[], ...more: T[]): T[] => [...new Set([...list, ...more])].sort();

export function addSteps(add: (action: string, changes: Changes) => void, world: World, faults: Faults): void {
  const { run, head, phase, stale, turns, crashes } = world;
  if (phase !== null) {
    add(`the caller ${VERBS[phase]}`, proceed(world, faults));
    if (crashes > 0) add("the caller dies", { phase: null, run: { ...run, expires: 0 }, crashes: crashes - 1 });
    return;
  }
  if (turns < MOST_TURNS) {
    for (const message of Object.keys(MESSAGES) as WorldMessage[])
      add(`${message} arrives`, send(world, message, faults));
    if (head?.step === "pay") add("the state is edited", edit(world, faults));
  }
  const open = (step: WorldHead["step"]): string | null => (head?.step === step ? head.id : null);
  for (const [age, question, pause] of [
    ["an", open("pay"), open("ship")],
    ["a late", stale.pay, stale.ship],
  ]) {
    if (question) add(`${age} answer arrives by id`, answer(world, question, { [question]: "yes" }, faults));
    if (question) add(`${age} answer arrives bare`, answer(world, question, "yes", faults));
    if (pause) add(`${age} order to pass arrives`, pass(world, pause, faults));
  }
  const at = faults["recovery-passes"] ? open("ship") : null;
  add("a sweeper recovers", call(world, { kind: "recover", at }, null, faults));
  const left = prunedRecord(
    faults["prunes-unfinished"] ? { ...run, owner: null, call: null, standing: "finished" } : run,
  );
  if (left && !run.isPruned) add("the run is pruned", { run: left, spent: [], results: [] });
}

function send(world: World, message: WorldMessage, faults: Faults): Changes {
  const { digest } = MESSAGES[message];
  const id = faults["ignores-input-id"] ? null : MESSAGES[message].id;
  const isSpent = world.spent.includes(id ?? digest) && !faults["forgets-input"];
  let { run } = world;
  if (run.input && faults["forgets-fired"]) run = { ...run, input: { ...run.input, hasFired: false } };
  if (faults["spends-unapplied"]) run = asIfApplied(run);
  if (faults["input-drops-answer"]) run = withoutAnswers(run);
  if (run.call && faults["input-drops-pass"]) run = { ...run, call: { ...run.call, hasPassed: false } };
  const request: CallRequest = { kind: "input", at: null, digest, id, isSpent, reruns: false, payload: message };
  return call({ ...world, run }, request, null, faults);
}

function edit(world: World, faults: Faults): Changes {
  const run = faults["edit-drops-answer"] ? withoutAnswers(world.run) : world.run;
  const admitted = call({ ...world, run }, { kind: "edit", at: null, forced: false }, null, faults);
  // Its one write is taken together with its claim.
  return admitted && { ...admitted, ...start(world, (world.head as WorldHead).message), phase: "release" };
}

function answer(world: World, question: string, answers: Record<string, string> | string, faults: Faults): Changes {
  const run = faults["guesses-question"] ? { ...world.run, asked: [] } : world.run;
  const request: CallRequest = { kind: "answer", at: null, digest: JSON.stringify(answers), answers, payload: null };
  return call({ ...world, run }, request, question, faults);
}

function pass(world: World, pause: string, faults: Faults): Changes {
  const run = faults["pass-joins-input"] ? asIfApplied(world.run) : world.run;
  return call({ ...world, run }, { kind: "recover", at: pause }, pause, faults);
}

const asIfApplied = (run: RunRecord): RunRecord => ({
  ...run,
  input: run.input && { ...run.input, from: "elsewhere" },
});
const withoutAnswers = (run: RunRecord): RunRecord => ({ ...run, call: run.call && { ...run.call, answers: {} } });

/** Asks for the claim. `meant` is the question or pause that the sender had been shown. */
function call(world: World, request: CallRequest, meant: string | null, faults: Faults): Changes {
  const { head } = world;
  const stored = faults["prune-frees-id"] ? { ...world.run, isPruned: false } : world.run;
  const position = { head: head?.id ?? null, waiting: head?.step === "pay" ? [head.id] : [] };
  const admission = pruned(stored) ?? admit(stored, request, position, CLAIMANT);
  if (isRefusal(admission)) {
    const isNews = request.kind === "input" && !world.applied.includes(request.payload as WorldMessage);
    return isNews && admission.refused === "duplicate" ? { wrong: "false alarm" } : null;
  }
  const run = { ...admission.run, token: 0 };
  const hasAnswer = head !== null && run.call?.answers[head.id] !== undefined;
  const passes = head?.step === "ship" && run.call?.passes?.includes(head.id);
  return {
    run,
    spent: adding(world.spent, ...(admission.spent ?? [])),
    phase: run.call?.payload ? "apply" : hasAnswer || passes ? "act" : "release",
    isMeant: world.isMeant || (meant !== null && meant === head?.id),
    owed: (hasAnswer || passes) && run.actedAt !== head.id ? head.id : world.owed,
  };
}

function proceed(world: World, faults: Faults): Changes {
  const { run, results, acts } = world;
  const head = world.head as WorldHead;
  switch (world.phase) {
    case "apply":
      return { ...start(world, run.call?.payload as WorldMessage), phase: "release" };
    case "act": {
      const once = head.step === "ship" && !faults["once-per-step"] ? "order" : null;
      const key = effectIdentity(head.id, head.step, once).join();
      const pass = { isLive: true, isAsking: false, doubt: null, unmet: null };
      const effect = { key, name: head.step, scope: [head.id], keyLife: null, input: null, recordedInput: null, pass };
      const decision = begin(run, { ...effect, isRecorded: results.includes(key) }, anchorsOf(head), CLAIMANT);
      const owed = world.owed === head.id ? null : world.owed;
      if (isRefusal(decision) || decision.step === "replay") return { phase: "commit", owed };
      return {
        phase: "commit",
        run: close(decision.run, key),
        results: adding(results, key),
        acts: [...acts, head.step === "pay" ? `pay for ${head.message}` : "ship"].sort(),
        owed,
        wrong: world.isMeant ? world.wrong : "unapproved",
      };
    }
    case "commit": {
      const step = head.step === "pay" ? "ship" : "done";
      return { ...moveTo(world, { ...head, id: `${step} ${world.turns}`, step }), phase: "release" };
    }
    default: {
      const released = release(run, CLAIMANT.owner, "finished", anchorsOf(world.head)) as RunRecord;
      const step = world.head?.step ?? "done";
      const standing = step === "done" ? "finished" : "waiting";
      return { phase: null, run: { ...released, standing, pauses: step === "ship" ? [head.id] : [] } };
    }
  }
}

/** A new checkpoint that asks about `message`. */
function start(world: World, message: WorldMessage): Partial<World> {
  const turns = world.turns + 1;
  const moved = moveTo(world, { id: `pay ${turns}`, step: "pay", message });
  return { ...moved, turns, applied: adding(world.applied, message) };
}

/** Only a question or pause that somebody has replied to can have a late copy. */
function moveTo({ head: left, stale, isMeant }: World, head: WorldHead): Partial<World> {
  return { head, isMeant: false, stale: left && isMeant ? { ...stale, [left.step]: left.id } : stale };
}
