import { answersOf, type ContractParams, type ContractState } from "../../properties/state.ts";
import type { DeepReadonly, Model } from "../../src/model/index.ts";
import type { ContractFaults } from "./options.ts";
import { offers, recordedAs, recoveries } from "./recovery.ts";
import { blankRun } from "./state.ts";

type State = DeepReadonly<ContractState>;

/** Everything that can happen to a run. The runtime's own actions are fair; the world's are not. */
export function contractActions(params: ContractParams, faults: ContractFaults): Model<ContractState, never> {
  const { tasks, gate, resumes, crashes, strays } = params;
  const answers = answersOf(params);
  const parkedCrash = params.parkedCrash || faults["volatile-interrupt"];
  const races = faults["concurrent-consume"] || faults["concurrent-consume-deduped"];

  const active = (s: State): boolean => !s.dead && !s.skimming;
  const finished = (s: State): boolean => s.next > tasks;
  const room = (s: State): boolean => s.branches.length < resumes;
  const checkpoint = (s: ContractState, step: number, valid: boolean): void => {
    s.log.push({ step, valid });
    s.frontier = Math.max(s.frontier, step);
    s.next = step + 1;
  };

  let run = blankRun(params, faults)
    .action("run", {
      fair: "weak",
      when: (s) => active(s) && !finished(s) && !s.parked && (s.next !== gate || s.answer !== null),
      run(s) {
        if (!(faults["prefix-replay"] && s.next === gate)) s.effects[s.next]++;
        if (s.next <= s.frontier) s.reentered = true;
        checkpoint(s, s.next, !(faults["invalid-persist"] && s.next === tasks));
      },
      say({ next, effects }, _, after) {
        if (after.effects[next] === effects[next]) return `step ${next} runs again, without its effect`;
        if (effects[next] > 0) return `step ${next} fires its effect again`;
        const saved = after.log.at(-1)?.valid ? "is checkpointed" : "saves an invalid checkpoint";
        return `step ${next} fires its effect and ${saved}`;
      },
    })
    .action("interrupt", {
      fair: "weak",
      when: (s) => active(s) && s.next === gate && !s.parked && !s.asked,
      run(s) {
        s.parked = true;
        s.asked = true;
      },
      say: () => `step ${gate} asks for an answer, and the run parks`,
    })
    .action("resume", {
      each: { v: answers },
      fair: "weak",
      when: (s) => active(s) && s.parked && room(s),
      run(s, { v }) {
        s.parked = false;
        s.answer = v;
        s.consumptions++;
        if (s.effects[gate] === 0) s.effects[gate]++;
        checkpoint(s, gate, true);
        s.branches.push({ supplied: v, served: v });
      },
      say: (s, { v }) =>
        s.effects[gate] === 0
          ? `answer ${v} arrives; step ${gate} fires its effect and is checkpointed`
          : `answer ${v} arrives, and the gate is consumed again`,
    })
    .action("fork", {
      each: { v: answers },
      when: (s) => active(s) && s.answer !== null && room(s),
      run(s, { v }) {
        s.branches.push({ supplied: v, served: faults["fork-ignored"] ? (s.branches[0]?.served ?? v) : v });
      },
      say: (_, { v }, after) =>
        `a fork supplies answer ${v}, and its branch is served ${after.branches.at(-1)?.served}`,
    })
    .action("crash", {
      each: { decision: offers(faults) },
      when: (s, { decision }) =>
        active(s) &&
        s.recoveries.length < crashes &&
        (s.parked ? parkedCrash : s.next >= 2 && !finished(s)) &&
        (recoveries[decision].when?.(s, gate) ?? true),
      run(s, { decision }) {
        if (faults["volatile-interrupt"]) s.parked = false;
        s.recoveries.push({ frontier: s.frontier, decision: recordedAs(decision) });
        s.next = recoveries[decision].next(s, gate);
        recoveries[decision].also?.(s);
      },
      say: (s, { decision }, after) =>
        `the process dies${s.parked && !after.parked ? " and forgets the pause" : ""}; ${recoveries[decision].say(s)}`,
    })
    .action("stray", {
      when: (s) => active(s) && finished(s) && s.strays < strays,
      run(s) {
        s.strays++;
        if (faults["double-consume"]) s.effects[gate]++;
      },
      say: () =>
        `a resume arrives after the end, and ${faults["double-consume"] ? `fires step ${gate} again` : "is ignored"}`,
    });

  if (faults["state-rebuild"]) {
    run = run.action("skim", {
      fair: "weak",
      when: (s) => !s.dead && s.skimming,
      run(s) {
        s.next++;
        s.skimming = s.next <= s.frontier;
      },
      say: (s) => `rebuilding walks through step ${s.next}, and fires nothing`,
    });
  }
  if (races) {
    run = run.action("race", {
      each: { v: answers },
      when: (s) => active(s) && !s.raced && s.consumptions === 1 && s.next === gate + 1 && room(s),
      run(s, { v }) {
        s.raced = true;
        s.consumptions++;
        if (faults["concurrent-consume"]) s.effects[gate]++;
        s.branches.push({ supplied: v, served: v });
      },
      say: (_, { v }) =>
        `a second process takes the approval with ${v}, and ${
          faults["concurrent-consume"] ? `fires step ${gate} again` : "its effect is dropped"
        }`,
    });
  }
  return run;
}
