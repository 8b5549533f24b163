// Each step is one atomic operation on the guard's store, the saver or the receiver, as in admission.ts, claim.ts
// and effect.ts of src/guard.
import { admit, type CallRequest } from "../../../src/guard/core/admit.ts";
import { begin, close, mayFire, resolve } from "../../../src/guard/core/effects.ts";
import { chooseHead, mayFinish } from "../../../src/guard/core/order.ts";
import {
  type Claimant,
  type Intent,
  isHeld,
  isRefusal,
  ROOT,
  type RunRecord,
  release,
  renew,
} from "../../../src/guard/core/run.ts";
import {
  type Caller,
  type Faults,
  KEY_LIFE,
  LEASE,
  type Phase,
  QUESTION,
  type World,
  type WorldCheckpoint,
  type WorldParams,
} from "./world.ts";

type Changes = Partial<World> | null;
type Add = (action: string, changes: Changes) => void;

const CALLS = ["answers A", "answers B", "recovers", "forks"] as const;

export const VERBS: Readonly<Record<Phase, string>> = {
  copy: "starts the fork",
  begin: "begins an effect",
  fire: "fires it",
  record: "records its result",
  commit: "commits",
  store: "has its checkpoint stored",
  release: "releases",
};

const claimant = (owner: string): Claimant => ({ owner, now: 0, lease: LEASE });
const keyAt = ({ id, step }: WorldCheckpoint): string => `${step}@${id}`;
const including = (keys: readonly string[], key: string): string[] => [...new Set([...keys, key])].sort();
const forkStart = (id: string): WorldCheckpoint => ({ ...QUESTION, id, branch: id });

/** The checkpoint that a recovery would start from. */
function headOf({ run, log }: World, faults: Faults): WorldCheckpoint {
  const anchor = run.anchors[ROOT];
  const index = log.findIndex(({ id }) => id === anchor);
  if (index === -1 && run.copyOf !== null) return forkStart(anchor);
  const head = faults["no-anchor"]
    ? log.at(-1)?.id
    : chooseHead(run, anchor, index !== -1, log.slice(index + 1).reverse());
  return log.find(({ id }) => id === head) as WorldCheckpoint;
}

export function addSteps(add: Add, world: World, params: WorldParams, faults: Faults): void {
  // Idle callers are all alike, and so are A and B, so it is enough that the first idle one calls and A comes first.
  const idle = Object.keys(world.callers).find((name) => world.callers[name] === null);
  const calls = CALLS.filter((call) => (call === "forks" ? params.fork : call !== "answers B" || world.firstAnswer));
  if (idle) for (const call of calls) add(`${idle} ${call}`, claim(world, idle, call, faults));
  for (const [name, caller] of Object.entries(world.callers)) {
    if (caller === null) continue;
    add(`${name} ${VERBS[caller.phase]}`, proceed(world, name, caller, faults));
    if (world.crashes > 0)
      add(`${name} dies`, { callers: { ...world.callers, [name]: null }, crashes: world.crashes - 1 });
  }
  if (isHeld(world.run, 0)) {
    const isOwnerAlive = world.callers[world.run.owner as string] !== null;
    if (!isOwnerAlive && !faults["lease-never-ends"]) add("a dead owner's lease ends", tick(world));
    if (isOwnerAlive && world.freezes > 0)
      add("the owner stalls past its lease", { ...tick(world), freezes: world.freezes - 1 });
  } else if (Object.values(world.remembers).some((left) => left >= 0)) add("time passes", tick(world));
  add("the operator resolves", operate(world));
}

function claim(world: World, name: string, call: (typeof CALLS)[number], faults: Faults): Changes {
  const head = headOf(world, faults);
  const answer = call === "answers A" ? "A" : "B";
  const to = `fork${world.forks + 1}`;
  const receipt = faults["forgets-fork"] && world.forks < 2 ? null : world.forkReceipt;
  const request: CallRequest =
    call === "recovers"
      ? { kind: "recover", at: null }
      : call === "forks"
        ? { kind: "fork", digest: "fork", receipt, from: QUESTION.id, to, answer, passes: false, payload: null }
        : { kind: "answer", at: null, digest: answer, answers: answer, payload: null };

  let stored = world.run;
  if (faults["no-claim"] || (faults["recovery-ungated"] && call === "recovers")) stored = { ...stored, expires: 0 };
  if (faults["forgets-answer"]) stored = { ...stored, call: null };
  const position = { head: head.id, waiting: head.id === QUESTION.id ? [head.id] : [] };
  const admission = admit(stored, request, position, claimant(name));
  if (isRefusal(admission)) return null;

  // The fencing token only counts up, so leaving it out keeps the states finite. The core fences by owner.
  const run = { ...admission.run, token: 0 };
  const isNewFork = call === "forks" && !admission.isRetry;
  const start = isNewFork ? forkStart(to) : head;
  const at = { ...start, answer: start.step === "pay" ? (run.call?.answers[start.id]?.value ?? null) : start.answer };
  const phase = world.log.some(({ id }) => id === at.id) ? phaseAt(at) : "copy";
  return {
    run: faults["fork-not-anchored"] ? offFork(run) : run,
    callers: { ...world.callers, [name]: { phase, at, sending: null, intent: null } },
    forkReceipt: isNewFork ? "fork" : world.forkReceipt,
    forks: world.forks + Number(isNewFork),
    firstAnswer: world.firstAnswer ?? (request.kind === "answer" ? answer : null),
    trespassed: world.trespassed || isHeld(world.run, 0),
  };
}

const phaseAt = ({ step, answer }: WorldCheckpoint): Phase =>
  step === "done" || answer === null ? "release" : "begin";

const offFork = (run: RunRecord): RunRecord =>
  run.anchors[ROOT].startsWith("fork") ? { ...run, anchors: { [ROOT]: QUESTION.id }, copyOf: null } : run;

/** The next step of a caller that was admitted. One that is refused gives up its claim, if it still has it. */
function proceed(world: World, name: string, caller: Caller, faults: Faults): Partial<World> {
  const { run, log, results } = world;
  const { at } = caller;
  const key = keyAt(at);
  const owner = faults["no-fence"] ? (run.owner ?? name) : name;
  const anchors = { [ROOT]: at.id };
  const saved = (record: RunRecord): RunRecord =>
    faults["fork-not-anchored"] && at.step !== "done" ? offFork(record) : record;
  const go = (changes: Partial<Caller> | null): Partial<World> => ({
    callers: { ...world.callers, [name]: changes && { ...caller, ...changes } },
  });
  const end = (outcome: "finished" | "failed"): Partial<World> => {
    const released = release(run, owner, outcome, anchors);
    return { ...go(null), run: isRefusal(released) ? run : saved(released) };
  };
  /** `Claim.confirm`, which comes before each act outside the guard's store. */
  const confirmed = (changes: Partial<World>): Partial<World> => {
    const renewed = renew(run, claimant(owner));
    return isRefusal(renewed)
      ? go(null)
      : { run: renewed, trespassed: world.trespassed || run.owner !== name, ...changes };
  };

  switch (caller.phase) {
    case "copy":
      return confirmed(go({ phase: "store", sending: at }));
    case "begin": {
      const keyLife = at.step === "pay" ? null : faults["trusts-old-key"] ? KEY_LIFE + 2 : KEY_LIFE;
      const effect = {
        key,
        name: at.step,
        scope: [at.id],
        keyLife,
        isRecorded: results.includes(key) && !faults["no-replay"],
        input: null,
        recordedInput: null,
        pass: { isLive: true, isAsking: false, doubt: null, unmet: null },
      };
      const decision = begin(faults["retries-in-doubt"] ? close(run, key) : run, effect, anchors, claimant(owner));
      // The step catches an in-doubt error and tries to go on, as a tool node or an error handler would.
      if (isRefusal(decision))
        return go(decision.intent ? { phase: "commit", intent: decision.intent as Intent } : null);
      return decision.step === "replay"
        ? go({ phase: "commit" })
        : { ...go({ phase: "fire", intent: decision.intent }), run: saved(decision.run) };
    }
    case "fire": {
      const isLate = mayFire({ ...run, expires: LEASE }, caller.intent as Intent) !== null;
      return confirmed(
        isLate ? go({ phase: "commit" }) : { ...go({ phase: "record", intent: null }), ...receive(world, at) },
      );
    }
    case "record": {
      // Unless another attempt is about to go out, the receiver may as well forget the key now: that is the worst case.
      const isNeeded = Object.values(world.callers).some((other) => other?.phase === "fire");
      const remembers = Object.fromEntries(
        Object.entries(world.remembers).filter(([other]) => isNeeded || other !== key),
      );
      return { ...go({ phase: "commit" }), run: close(run, key), results: including(results, key), remembers };
    }
    case "commit": {
      if (mayFinish(run, caller.intent ? [caller.intent] : [], at.id) && !faults["commits-in-doubt"])
        return end("failed");
      const siblings = log.filter(({ id }) => id.startsWith(`${at.id}/${name}`)).length;
      const step = at.step === "pay" ? "notify" : "done";
      return confirmed(
        go({
          phase: "store",
          intent: null,
          sending: { ...at, id: `${at.id}/${name}${siblings}`, parent: at.id, step },
        }),
      );
    }
    case "store": {
      const stored = caller.sending as WorldCheckpoint;
      const isKnown = log.some(({ id }) => id === stored.id);
      return { ...go({ phase: phaseAt(stored), at: stored, sending: null }), log: isKnown ? log : [...log, stored] };
    }
    case "release":
      return end("finished");
  }
}

function receive({ acts, remembers }: World, at: WorldCheckpoint): Partial<World> {
  const key = keyAt(at);
  if (remembers[key] >= 0) return {};
  const act = { effect: at.step, branch: at.branch, key, answer: at.answer };
  // Two alike are enough to show a repeat.
  const isNews = acts.filter((other) => other.key === key).length < 2;
  return {
    acts: isNews ? [...acts, act] : acts,
    remembers: at.step === "notify" ? { ...remembers, [key]: KEY_LIFE } : remembers,
  };
}

/** A lease's worth of time passes. */
function tick({ run, remembers, callers }: World): Partial<World> {
  const earlier = (deadline: number): number => Math.max(deadline - LEASE, -1);
  const age = (intent: Intent): Intent => ({
    ...intent,
    keyExpires: intent.keyExpires === null ? null : earlier(intent.keyExpires),
  });
  const left = Object.entries(remembers).map(([key, life]) => [key, earlier(life)] as const);
  const aged = Object.entries(callers).map(([name, caller]) => [
    name,
    caller?.intent ? { ...caller, intent: age(caller.intent) } : caller,
  ]);
  return {
    run: { ...run, expires: 0, open: run.open.map(age) },
    remembers: Object.fromEntries(left.filter(([, life]) => life >= 0)),
    callers: Object.fromEntries(aged),
  };
}

/** The operator asks the receiver about an open effect, and enters the truth. */
function operate({ run, acts, results }: World): Changes {
  const [intent] = run.open;
  const resolved = intent && resolve(run, intent, 0);
  if (!resolved || isRefusal(resolved)) return null;
  const happened = acts.some(({ key }) => key === intent.key);
  return { run: resolved, results: happened ? including(results, intent.key) : results };
}
