// Probes that SIGKILL a process and then recover the run in another.
import { ifSupported } from "../call.ts";
import { audit } from "../judge.ts";
import type { MeasuredRuntime } from "../profile.ts";
import { STEPS } from "../protocol.ts";
import type { Trial } from "../trial.ts";
import { type Case, conforms, type Played, type Probe, playAll, scripted } from "./probe.ts";

const wasHeld = (trial: Trial): boolean => trial.calls.some((call) => call.outcome?.status === "in-doubt");

function killedAt(op: "start" | "resume", place: string, nth = 1): Case {
  return scripted(`${op}@${place}${nth > 1 ? `#${nth}` : ""}`, async (trial) => {
    await trial.crash(op, place, nth);
    const outcome = await trial.recover();
    if (op === "start") trial.expectUnpaid();
    await trial.finish(outcome);
    audit(trial);
    return wasHeld(trial)
      ? "the effect was held in doubt, fired once, and the run finished when it was resolved"
      : "recovery went on from the record";
  });
}

function explain({ has, trial }: Played): string | undefined {
  if (has("stuck")) return trial.strike?.whileParked ? "volatile-interrupt" : "no-recovery";
  if (STEPS.some((step) => has(`repeated:${step}`) && !has(`reentered:${step}`))) return "redeliver-effect";
  // Until pay has fired, a replay looks the same as a record that was never written, which the contract model lacks.
  if (!trial.strike?.recorded.includes("pay") && trial.strike?.window !== "pay") return undefined;
  if (has("repeated:quote")) return trial.count("pay") > 1 ? "replay-on-crash" : "prefix-replay";
  if (has("reentered:quote")) return "state-rebuild";
  return has("asked-again") && !has("repeated:pay") ? "regate-on-recovery" : undefined;
}

function measureRecovery([afterPay, afterQuote]: Played[]): MeasuredRuntime {
  if (afterPay.has("stuck") || afterQuote.has("stuck")) return { recovery: "none" };
  if (afterPay.has("reentered:quote")) return { recovery: "replay" };
  // A write that may lag can still win every race with a kill, so the adapter's word for a weaker mode stands.
  const declared = afterPay.trial.testbed.description.durability ?? "sync";
  if (declared !== "sync") return { recovery: "continue", durability: declared };
  if (conforms(afterPay) && conforms(afterQuote)) return { recovery: "continue", durability: "sync" };
  return { recovery: "continue", durability: afterPay.has("asked-again") ? "exit" : "async" };
}

export const afterRecord: Probe = {
  id: "crash-after-record",
  property: "EO",
  does: "kill on entering the next step, then recover",
  run: playAll(killedAt("resume", "notify:enter"), killedAt("start", "pay:enter")),
  explain,
  measure: measureRecovery,
};

export const beforeRecord: Probe = {
  id: "crash-before-record",
  property: "EO",
  does: "kill between an effect and its record, then recover",
  run: playAll(killedAt("resume", "pay:fired")),
  explain,
  measure([{ trial }]) {
    if (trial.count("pay") > 1) return { inDoubt: "retry" };
    return wasHeld(trial) ? { inDoubt: "hold" } : {};
  },
};

const resent = scripted("start@pay:enter", async (trial) => {
  await trial.crash("start", "pay:enter");
  const outcome = await trial.start();
  const wasRefused = outcome.status === "refused";
  await trial.finish(wasRefused ? await trial.recover() : outcome);
  audit(trial);
  return wasRefused ? "the second input was refused" : "the second input continued the run";
});

export const resendInput: Probe = {
  id: "crash-resend-input",
  property: "PC",
  does: "kill, then send the original input again",
  run: playAll(resent),
  explain: (played) =>
    played.has("repeated:quote") && played.has("reentered:quote") ? "prefix-replay" : explain(played),
};

const killedParked = scripted("start@result", async (trial) => {
  await trial.crash("start", "result");
  // A restarted service recovers whatever it finds. That must leave a waiting run waiting.
  await ifSupported(trial.recover());
  trial.expectUnpaid();
  await trial.finish(await trial.resume());
  audit(trial);
  return "the pause survived the kill";
});

export const whileParked: Probe = {
  id: "crash-while-parked",
  property: "LIVE",
  does: "kill as soon as the run has parked, then answer it",
  run: playAll(killedParked),
  explain,
};

const dryRun = scripted("dry-run", async (trial) => {
  await trial.complete();
  return `no kill at any of ${trial.calls.flatMap((call) => call.places).length} places repeated or lost an effect`;
});

export const sweep: Probe = {
  id: "crash-sweep",
  property: "EO",
  does: "kill at every place that a dry run finds",
  async run(stage) {
    const dry = await stage.play(dryRun);
    if (!conforms(dry)) return [dry];
    const kills = dry.trial.calls.flatMap(({ op, places }) =>
      places.map((place, index) => {
        const nth = places.slice(0, index + 1).filter((seen) => seen === place).length;
        return killedAt(op === "start" ? op : "resume", place, nth);
      }),
    );
    const played = await playAll(...kills)(stage);
    // The dry run's summary speaks for all the kills, so it stands only if they were all made.
    return played.every(conforms) ? [dry, ...played] : played;
  },
  explain,
};

const COPIES = 3;

/** Recovers copies of one crashed store in turn, and compares what each recovery did. */
const copies = scripted("resume@notify:enter", async (trial) => {
  await trial.crash("resume", "notify:enter");
  const crashed = trial.store;
  const stories = new Set<string>();
  for (let copy = 0; copy < COPIES; copy++) {
    trial.store = await trial.sandbox.createStore(crashed);
    const call = await trial.open("recover", { branch: null });
    const { status } = await call.finish();
    const ran = STEPS.filter((step) => call.places.includes(`${step}:enter`));
    const fired = trial.ledger.filter(({ process }) => process === call.process);
    const effects = fired.map(({ step, value }) => (value ? `${step} ${value}` : step));
    stories.add(`ran ${ran.join(", ") || "nothing"}, fired ${effects.join(", ") || "nothing"} and gave ${status}`);
  }
  if (stories.size > 1) trial.find("diverged", `one copy ${[...stories].join("; another ")}`);
  return `each of ${COPIES} copies of one store ${[...stories][0]}`;
});

export const recoveryRepeat: Probe = {
  id: "recovery-repeat",
  property: "RD",
  does: "recover copies of one store, and compare",
  run: playAll(copies),
  explain: ({ trial }) =>
    trial.calls.some(({ op, outcome }) => op === "recover" && outcome?.status === "parked")
      ? "regate-on-recovery"
      : "nondeterministic-recovery",
};
