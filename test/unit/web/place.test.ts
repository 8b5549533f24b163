import { describe, expect, test } from "vitest";
import { contract } from "../../../models/contract/index.ts";
import { checkHere } from "../../../src/search/check-here.ts";
import { Session } from "../../../src/tools/session/session.ts";
import { neighbourhood, trail, wholeSpace } from "../../../src/web/page/graph.ts";
import { hashOf, placeAt } from "../../../src/web/page/place.ts";
import { follow, routeOf } from "../../../src/web/page/route.ts";

const home = { view: "explore", session: Session.start(contract) };

describe("addresses", () => {
  test.each([
    "#/explore?set=tasks=4&set=parkedCrash=true&fault=replay-on-crash&step=run&step=crash%28replay%29&step=run&at=2",
    "#/matrix?set=crashes=1",
    "#/learn",
    "#/learn/eo?repaired&step=run",
  ])("%s is restored exactly", (hash) => {
    const { place, problem } = placeAt(hash, home);
    expect({ hash: hashOf(place), problem }).toEqual({ hash, problem: undefined });
  });

  test.each([
    ["#/explor", 'Did you mean "explore"', "#/explore"],
    ["#/explore?v=2&step=run", "another version", "#/explore"],
    ["#/explore?set=tasks=1e9", "nearest valid value is 200", "#/explore"],
    ["#/explore?set=__proto__=1", "Unknown parameter", "#/explore"],
    ["#/explore?fault=%E0%A4%A", "Unknown fault", "#/explore"],
    ["#/explore?step=run&step=fly&step=run", '"fly" is not enabled', "#/explore?step=run"],
    ["#/explore?step=run&at=7", "from 0 to 1", "#/explore?step=run"],
    ["#/explore?step=run&falt=x", 'Did you mean "fault"', "#/explore?step=run"],
    ["#/learn/nope", "Unknown lesson", "#/learn"],
  ])("%s is damaged, and keeps what comes before the damage", (hash, message, kept) => {
    const { place, problem } = placeAt(hash, home);
    expect(problem).toContain(message);
    expect(hashOf(place)).toBe(kept);
  });
});

describe("the state graph", () => {
  test("of a small space has every state and transition that the checker counts", () => {
    const configuration = { faults: ["replay-on-crash"] };
    const vertices = wholeSpace(Session.start(contract, configuration));
    const { states, transitions } = checkHere(contract, configuration);
    expect([vertices.length, vertices.flatMap(({ arrows }) => arrows).length]).toEqual([states, transitions]);
    const visited = trail(vertices, { start: 0, steps: ["run", "crash(replay)", "run"] });
    expect(visited.map((number) => vertices[number].broken)).toEqual([[], [], [], ["PC", "EO"]]);
  });

  test("of a large space is the neighbourhood of the present state", () => {
    const start = Session.start(contract, { preset: "paper" });
    expect(wholeSpace(start)).toBeUndefined();
    const steps = "run run run run interrupt resume run run crash run".split(" ");
    const session = follow(start, { start: 0, steps });
    const vertices = neighbourhood(session, undefined);
    const here = vertices[trail(vertices, routeOf(session)).at(-1)];
    expect(here.route).toEqual(routeOf(session));
    expect(here.arrows.map(({ label }) => label)).toEqual(session.moves.map(({ label }) => label));
  });
});
