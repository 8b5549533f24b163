import { writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Writes a family in which n climbs to `top`. "safe" breaks at n = 2 with faults a and b together, and "low" at n = 3
 * with c alone. `extra` is code for the start of `build`.
 */
export function ladderFile(folder, extra = "") {
  const path = join(folder, "ladder.ts");
  writeFileSync(
    path,
    `// A model for the tests of sweeps.
import { isMainThread } from "node:worker_threads";
import { family, model, t } from "rmc";
export default family({
  name: "ladder",
  params: { top: 1, note: "" },
  faults: { a: "A", b: "B", c: "C" },
  validate: ({ top }) => (top === 7 ? "Not seven." : undefined),
  build({ params, faults }) {
    ${extra}
    return model({ state: { n: t.int(0, params.top) }, init: { n: 0 } })
      .action("up", { when: (s) => s.n < params.top, run(s) { s.n++; } })
      .invariant("safe", (s) => !(faults.a && faults.b && s.n >= 2))
      .invariant("low", (s) => !(faults.c && s.n >= 3));
  },
});
`,
  );
  return path;
}
