import { expect } from "vitest";
import { labelOf } from "../../../src/base/show.ts";
import { checkSync, model, t } from "../../../src/entries/index.ts";

export const Node = t.symmetric("a", "b", "c");
const Term = t.int(0, 2);
export const Message = t.union({ ask: { from: Node, term: Term }, grant: { from: Node, to: Node, term: Term } });

/** Nodes stand for election, and grant each other's requests. */
export const election = model({
  state: { term: t.record(Node, Term), sent: t.set(Message) },
  init: { term: { a: 0, b: 0, c: 0 }, sent: [] },
})
  .action("stand", {
    each: { n: Node },
    when: (s, { n }) => s.term[n] < 2,
    run(s, { n }) {
      s.sent.add({ type: "ask", from: n, term: ++s.term[n] });
    },
  })
  .action("grant", {
    each: { n: Node, m: (s) => s.sent.of("ask") },
    when: (s, { n, m }) => m.term > s.term[n],
    run(s, { n, m }) {
      s.term[n] = m.term;
      s.sent.add({ type: "grant", from: n, to: m.from, term: m.term });
    },
  });

export const Letter = t.struct({ to: t.int(0, 2), n: t.int(0, 1) });

/** Letters are posted, at most two of each, and taken. */
export const post = model({ state: { box: t.bag(Letter, 2) }, init: { box: [] } })
  .action("post", {
    each: { m: Letter },
    when: (s, { m }) => s.box.count((other) => other.to === m.to && other.n === m.n) < 2,
    run: (s, { m }) => void s.box.add(m),
  })
  .action("take", { each: { m: (s) => s.box }, run: (s, { m }) => void s.box.delete(m) });

const EAGER = { tuning: { warmUp: 0, shortcutAfter: 0 } };

/** The report, which must be the same with the cache on from the start and without it. */
export function checked(subject, options = {}) {
  const report = checkSync(subject, { ...options, cache: false });
  expect(checkSync(subject, { ...options, ...EAGER })).toEqual(report);
  return report;
}

/** The error, which must be the same both ways. */
export function refused(subject, code, message) {
  for (const options of [{ cache: false }, EAGER]) {
    expect(() => checkSync(subject, options)).toThrow(
      expect.objectContaining({ code, message: expect.stringMatching(message) }),
    );
  }
}

export const labelsOf = ({ trace }) => trace.steps.map(labelOf);
