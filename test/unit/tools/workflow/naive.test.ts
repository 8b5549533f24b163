// Compares the model of a workflow with an independent interpreter, and its lean form with its whole one.

import { expect, test } from "vitest";
import { verify } from "../../../../src/tools/library.ts";

const violatedIn = ({ properties }) =>
  properties
    .filter(({ verdict }) => verdict === "violated")
    .map(({ id }) => id)
    .sort();

const broken = async (steps, runtime = {}) =>
  violatedIn(await verify({ steps, runtime: { crashes: 0, ...runtime } }, { workers: 1 }));

test("an error that sends the run back repeats an effect, even in a loop that also goes round by design", async () => {
  const pay = { id: "pay", maxVisits: 2 };
  const more = { id: "more", effect: "none", oneOf: ["pay", "end"] };
  expect(await broken([pay, more])).toEqual([]);
  expect(await broken([pay, { ...more, onError: "pay" }])).toEqual(["EO:pay"]);

  const work = { id: "work", effect: "keyed", onError: "refund", next: "end" };
  const log = { id: "log", effect: "none", onError: "refund" };
  expect(await broken([work, { id: "refund", maxVisits: 2 }, log])).toEqual(["EO:refund"]);
  const alert = { id: "alert", next: "work" };
  expect(await broken([{ ...work, onError: "alert", maxVisits: 3 }, alert])).toEqual([]);
});

test("a transaction ahead of its approval can fail before anybody is asked", async () => {
  const save = { id: "save", effect: "transactional", approval: true, fires: "before-approval", onError: "pay" };
  const steps = [{ ...save, next: "pay" }, { id: "pay" }];
  expect(await broken(steps, { reenters: false })).toEqual(["APPROVED:pay"]);
});

test("an undo that fails does not hide the failure of the next", async () => {
  const steps = [
    { id: "reserve", onError: "release" },
    { id: "release", undoes: "reserve", onError: "force" },
    { id: "force", undoes: "reserve", onError: "fail" },
  ];
  expect(await broken(steps)).toEqual(["UNDO:force", "UNDO:release"]);
});

test("an undo that fails counts in a run that goes on to finish", async () => {
  const steps = [
    { id: "lock", next: "unlock" },
    { id: "unlock", undoes: "lock", onError: "report", next: "report" },
    { id: "report" },
  ];
  expect(await broken(steps)).toEqual(["UNDO:unlock"]);
});

test("an undo may follow a no, unless it is what the question was about", async () => {
  const reserve = { id: "reserve" };
  const ask = { id: "ask", effect: "none", approval: { onReject: "release" } };
  const release = { id: "release", undoes: "reserve" };
  expect(await broken([reserve, ask, { id: "pay", onError: "release" }, release])).toEqual([]);
  expect(await broken([reserve, { ...ask, oneOf: ["release", "end"] }, release])).toEqual(["APPROVED:release"]);
});

test("an answer that comes after its timeout wakes a second worker", async () => {
  const ask = { id: "ask", effect: "none", approval: { timeout: "1h", onTimeout: "remind" }, next: "end" };
  expect(await broken([ask, { id: "remind" }], { workers: 2, freezes: 0 })).toEqual(["EO:remind"]);
});

test("an error may not skip an approval among the steps that handle a failure", async () => {
  const ship = { id: "ship", onError: "quote", next: "end" };
  const quote = { id: "quote", effect: "none" };
  const rest = [{ id: "ask", effect: "none", approval: true, next: "refund" }, { id: "refund" }];
  expect(await broken([ship, { ...quote, onError: "refund" }, ...rest])).toEqual(["APPROVED:refund"]);
  expect(await broken([{ ...ship, timeout: "1m", onTimeout: "refund" }, quote, ...rest])).toEqual([]);
});
