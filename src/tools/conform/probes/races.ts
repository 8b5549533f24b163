// Probes in which several processes work on one run at once.
import { type CallResult, ifSupported, said } from "../call.ts";
import { audit, auditConsumption } from "../judge.ts";
import { ANSWERING, type Trial } from "../trial.ts";
import { type Case, conforms, type Played, type Probe, playAll, scripted } from "./probe.ts";

function auditContest(trial: Trial, outcomes: readonly CallResult[]): void {
  if (!outcomes.some((outcome) => outcome.status === "done")) {
    trial.find("stuck", `no process finished the run (${said(outcomes[0])})`);
  }
  audit(trial);
}

function explain({ has }: Played): string | undefined {
  if (has("repeated:pay")) return "concurrent-consume";
  return has("consumed-twice") ? "concurrent-consume-deduped" : undefined;
}

function simultaneous(racers: number): Case {
  return scripted(`${racers}-racers`, async (trial) => {
    await trial.park();
    const enter = () => trial.open("resume", ANSWERING, { patience: racers / 2 });
    const calls = await Promise.all(Array.from({ length: racers }, enter));
    // Whoever takes the answer waits until every other racer has taken it too, or has given up.
    await Promise.all(
      calls.map(async (call) => {
        if (await call.runTo("pay:answered")) call.hold();
      }),
    );
    auditContest(trial, await Promise.all(calls.map((call) => call.finish())));
    auditConsumption(trial);
    return `one of ${racers} racers took the answer`;
  });
}

export const race: Probe = {
  id: "race",
  property: "CO",
  does: "deliver one answer to several processes at once",
  run: (stage) => playAll(simultaneous(stage.racers))(stage),
  explain,
  measure([played]) {
    if (conforms(played)) return { claim: "read-path" };
    const lostLate = played.trial.calls.some(
      ({ places, outcome }) => places.includes("pay:answered") && outcome?.status === "refused",
    );
    return { claim: lostLate ? "write-path" : "none" };
  },
};

function joining(op: "resume" | "recover", place: string): Case {
  return scripted(`${op}@${place}`, async (trial) => {
    const winner = await trial.begin("resume");
    await winner.reach(place);
    winner.hold();
    const late = await trial[op]();
    auditContest(trial, [await winner.finish(), late]);
    auditConsumption(trial);
    return "a second caller ran nothing while the first was at work";
  });
}

export const lateJoiner: Probe = {
  id: "late-joiner",
  property: "CO",
  does: "resume or recover while the winner is still at work",
  run: playAll(
    joining("resume", "pay:answered"),
    joining("resume", "notify:enter"),
    joining("recover", "pay:answered"),
  ),
  explain,
  measure([atAnswer, atNextStep, recovering], { claim }) {
    if (claim === "read-path" && !(conforms(atAnswer) && conforms(atNextStep))) return { claim: "none" };
    // A claim that recovery can take from a living owner is, to the workflow model, one that can expire.
    return recovering.has("consumed-twice") ? { lease: true } : {};
  },
};

const wasTakenOver = (trial: Trial): boolean =>
  trial.calls.slice(2).some((call) => call.places.includes("notify:enter"));

function frozenAt(place: string): Case {
  return scripted(`resume@${place}`, async (trial) => {
    const winner = await trial.begin("resume", { doomed: true });
    await winner.reach(place);
    await trial.freeze(winner);
    const taker = await trial.pursue((await ifSupported(trial.recover())) ?? (await trial.resume()));
    auditContest(trial, [await winner.finish(), taker]);
    return wasTakenOver(trial)
      ? "another process took over, and the winner fired nothing more when it woke"
      : "no other process took over, and the winner finished when it woke";
  });
}

export const frozenWinner: Probe = {
  id: "frozen-winner",
  property: "CO",
  does: "freeze the winner past its lease, take over, then wake it",
  run: playAll(frozenAt("pay:answered"), frozenAt("pay:fired")),
  explain: ({ has }) => (has("repeated:pay") ? "concurrent-consume" : undefined),
  measure: (played, { lease }) => ({ lease: lease || played.some(({ trial }) => wasTakenOver(trial)) }),
};
