// Probes of what an answer does: the first one, a stray one, and one that forks.
import { said, Unsupported } from "../call.ts";
import { AdapterFailure } from "../child.ts";
import { audit } from "../judge.ts";
import { ANSWER, ANSWERING, type Trial } from "../trial.ts";
import { type Case, type Probe, playAll, scripted } from "./probe.ts";

const OTHER_ANSWER = "B";

const reenters = (trial: Trial): boolean => trial.calls[1].places.includes("pay:enter");

const answered = scripted("answer", async (trial) => {
  await trial.park();
  const call = await trial.open("resume", ANSWERING);
  // The other probes stop at these points, so an adapter without them is turned away here.
  const skipped = ["quote:enter", "pay:enter"].find((place) => !trial.calls[0].places.includes(place));
  if (skipped) throw new AdapterFailure(`During "start", the adapter parked without reaching ${skipped}`);
  for (const place of ["pay:answered", "notify:enter"]) await call.reach(place);
  const outcome = await call.finish();
  if (outcome.status !== "done") trial.find("stuck", `the answered run did not finish (${said(outcome)})`);
  audit(trial);
  if (call.places.includes("quote:enter")) trial.find("reentered:quote", "quote ran again on resuming");
  return `each effect fired once${reenters(trial) ? "; the waiting step runs again from its top" : ""}`;
});

export const resume: Probe = {
  id: "resume",
  property: "PC",
  does: "park, then answer in a new process",
  testsStorage: false,
  run: playAll(answered),
  measure: ([{ trial }]) => ({ reenters: reenters(trial) }),
};

function stray(id: string, isAddressed: boolean): Case {
  return scripted(id, async (trial) => {
    await trial.complete();
    if (isAddressed && trial.address === null) throw new Unsupported("the framework has no address for a pause");
    // The addressed one is what a client's retry looks like: the same answer, to the same pause.
    const message = isAddressed ? { answer: ANSWER, address: trial.address } : { answer: OTHER_ANSWER, address: null };
    const outcome = await trial.perform("resume", message);
    audit(trial);
    return `an answer to a finished run ${outcome.status === "refused" ? "is refused" : "does nothing"}`;
  });
}

export const strayResume: Probe = {
  id: "stray-resume",
  property: "CO",
  does: "answer a run that has finished",
  run: playAll(stray("unaddressed", false), stray("addressed", true)),
  explain: ({ has }) => (has("repeated:pay") ? "double-consume" : undefined),
};

const forkTo = (trial: Trial, answer: string, branch: string) => ({ answer, branch, address: trial.address });

async function forkOnce(trial: Trial, answer: string, branch: string): Promise<void> {
  const outcome = await trial.perform("fork", forkTo(trial, answer, branch));
  if (outcome.status !== "done") trial.find("stuck", `the fork did not finish (${said(outcome)})`);
}

const otherAnswer = scripted("other-answer", async (trial) => {
  await trial.complete();
  await forkOnce(trial, OTHER_ANSWER, "fork-1");
  audit(trial, [ANSWER, OTHER_ANSWER]);
  return "the fork was served its own answer";
});

const retried = scripted("retried", async (trial) => {
  await trial.complete();
  await forkOnce(trial, ANSWER, "fork-1");
  await trial.perform("fork", forkTo(trial, ANSWER, "fork-1"));
  audit(trial, [ANSWER, ANSWER]);
  return "a fork with the same answer ran, and its retry did not";
});

const killed = scripted("killed", async (trial) => {
  await trial.complete();
  const call = await trial.open("fork", forkTo(trial, OTHER_ANSWER, "fork-1"), { doomed: true });
  await call.reach("pay:fired");
  await trial.kill(call);
  await trial.finish(await trial.recover("fork-1"), "fork-1");
  audit(trial, [ANSWER, OTHER_ANSWER]);
  // A repeat in the window is for crash-before-record to report. Here it matters only which branch went on.
  trial.findings.splice(0, Infinity, ...trial.findings.filter((finding) => !finding.window));
  return "a killed fork went on with its own answer";
});

export const fork: Probe = {
  id: "fork",
  property: "FD",
  does: "go back to the pause and answer differently",
  run: (stage) => playAll(otherAnswer, ...(stage.namedForks ? [retried, killed] : []))(stage),
  explain: ({ has }) => (has("wrong-answer") ? "fork-ignored" : undefined),
};
