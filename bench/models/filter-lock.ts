// Peterson's filter lock. To enter, a process climbs through levels, at each of which the last to arrive must wait.
import { model, t } from "rmc";

const N = 5;
const processes = Array.from({ length: N }, (_, p) => p);
const each = { p: processes };

export default model({
  state: {
    at: t.array(t.enum("climbing", "yielding", "waiting", "critical"), N),
    level: t.array(t.int(0, N - 1), N),
    /** The process that each one looks at next, as it waits. */
    rival: t.array(t.int(0, N - 1), N),
    /** For each level, the last to arrive. */
    victim: t.array(t.int(0, N - 1), N),
  },
  init: {
    at: processes.map(() => "climbing" as const),
    level: processes.map(() => 0),
    rival: processes.map(() => 0),
    victim: processes.map(() => 0),
  },
})
  .action("climb", {
    each,
    fair: "weak",
    when: (s, { p }) => s.at[p] === "climbing",
    run(s, { p }) {
      s.level[p]++;
      s.at[p] = "yielding";
    },
  })
  .action("yield", {
    each,
    fair: "weak",
    when: (s, { p }) => s.at[p] === "yielding",
    run(s, { p }) {
      s.victim[s.level[p]] = p;
      s.at[p] = "waiting";
    },
  })
  .action("pass", {
    each,
    fair: "weak",
    when: (s, { p }) =>
      s.at[p] === "waiting" && (s.rival[p] === p || s.level[s.rival[p]] < s.level[p] || s.victim[s.level[p]] !== p),
    run(s, { p }) {
      if (s.rival[p] < N - 1 && s.victim[s.level[p]] === p) {
        s.rival[p]++;
        return;
      }
      s.rival[p] = 0;
      s.at[p] = s.level[p] === N - 1 ? "critical" : "climbing";
    },
  })
  .action("leave", {
    each,
    fair: "weak",
    when: (s, { p }) => s.at[p] === "critical",
    run(s, { p }) {
      s.level[p] = 0;
      s.at[p] = "climbing";
    },
  })
  .invariant("exclusion", (s) => s.at.filter((place) => place === "critical").length <= 1)
  .leadsTo(
    "no starvation",
    (s) => s.level[0] > 0,
    (s) => s.at[0] === "critical",
  );
