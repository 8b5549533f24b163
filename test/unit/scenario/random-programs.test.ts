import { check } from "rmc";
import { expect, test } from "vitest";
import { configure } from "../../../src/model/configure.ts";
import { whenReady } from "../../../src/model/not-ready.ts";
import { type Program, randomProgram, type Statement, scenarioOf } from "../../support/async-programs.ts";
import { effort } from "../../support/effort.ts";
import { everySchedule, viewOf } from "../../support/naive-schedules.ts";

type Seen = { a: object; b: object; processes: Record<string, readonly { status: string; result?: unknown }[]> };

const see = ({ a, b, processes }: Seen): string => viewOf([a, b], Object.values(processes).flat());

async function bySteps(program: Program) {
  const stepper = configure(scenarioOf(program)).definition.dynamics.stepper();
  const [start] = await whenReady(() => stepper.initial());
  const found = new Map([[stepper.key(start), start]]);
  const [states, endings] = [new Set<string>(), new Set<string>()];
  for (const state of found.values()) {
    const steps = await whenReady(() => stepper.successors(state));
    for (const step of steps) found.set(stepper.key(step.state), step.state);
    states.add(see(state as Seen));
    if (!steps.some(({ binding }) => stepper.bindings[binding].fair)) endings.add(see(state as Seen));
  }
  return { states, endings };
}

async function byCheck(program: Program) {
  const states = new Set<string>();
  const record = (state: Seen): boolean => states.add(see(state)).size > 0;
  await check(scenarioOf(program).invariant("seen", (s) => record(s)));
  return states;
}

const differences = (naive: Set<string>, found: Set<string>): string[] => [
  ...[...naive].filter((view) => !found.has(view)).map((view) => `missed ${view}`),
  ...[...found].filter((view) => !naive.has(view)).map((view) => `invented ${view}`),
];

/** False if the program is too big for the naive enumeration. */
async function compare(program: Program, isChecked: boolean): Promise<boolean> {
  const naive = everySchedule(program, effort(1200, 4000));
  if (!naive) return false;
  const { states, endings } = await bySteps(program);
  const about = JSON.stringify(program);
  expect(differences(naive.states, states), `states of ${about}`).toEqual([]);
  expect(differences(naive.endings, endings), `endings of ${about}`).toEqual([]);
  if (isChecked) expect(differences(naive.states, await byCheck(program)), `check of ${about}`).toEqual([]);
  return true;
}

test("random programs reach the states and the endings that a naive enumeration does", async () => {
  const seeds = effort(36, 240);
  let compared = 0;
  for (let seed = 0; seed < seeds; seed++) compared += Number(await compare(randomProgram(seed), seed % 4 === 0));
  expect(compared).toBeGreaterThan(seeds / 2);
});

const ADD = { kind: "call", service: 0, method: "add" } as const;
const NOW: Statement = { kind: "now" };
const SLEEP_AFTER_ADD: Statement[] = [
  { kind: "until", service: 0, value: 1 },
  { kind: "sleep", ms: 10 },
];

test.each<[string, Statement[]]>([
  ["its reply", [ADD, NOW]],
  ["the loss of its reply", [{ kind: "try", first: [ADD], second: [NOW] }]],
])("time can pass between a call's landing and %s", async (_, caller) => {
  const processes = [caller, SLEEP_AFTER_ADD].map((run) => ({ run, copies: 1, isGated: false, retries: false }));
  expect(await compare({ processes, crashes: 0, timeouts: 0, delays: [], failing: "add" }, true)).toBe(true);
});

test.each(["add", "set", "take"] as const)(
  "a dead process's %s can land after its next life has read",
  async (method) => {
    const plain = { copies: 1, isGated: false, retries: false };
    const processes: Program["processes"] = [
      { ...plain, run: [{ ...ADD, method }], recover: [{ ...ADD, method: "get" }] },
      { ...plain, run: [ADD] },
    ];
    expect(await compare({ processes, crashes: 1, timeouts: 0, delays: [] }, true)).toBe(true);
  },
);
