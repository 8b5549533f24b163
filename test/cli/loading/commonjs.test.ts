import { execFileSync } from "node:child_process";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../../support/files.ts";
import { project } from "../../support/models.ts";

const MARK = `require("node:fs").appendFileSync(__filename + ".thread-" + require("node:worker_threads").threadId, "");`;
const COUNTER = `model({ state: { n: t.int(0, 9) }, init: { n: 0 } })
  .action("up", { when: (s) => s.n < 9, run(s) { s.n++; } })`;

test("the CommonJS build loads models, and gives each thread's model that thread's rmc", () => {
  const folder = project({
    "node_modules/dice/package.json": '{ "type": "module", "exports": { "import": "./index.js" } }',
    "node_modules/dice/index.js": "export const { random } = Math;",
    "file.ts": `import { model, t } from "rmc"; ${MARK} await null; export default ${COUNTER}.invariant("p", () => true);`,
    "lucky.ts": `import { model, t } from "rmc"; import { random } from "dice";
      export default ${COUNTER}.invariant("p", () => random() < 0.999999);`,
    "family.js": `const { family, model, t, RmcError } = require("rmc"); ${MARK}
      const { isMainThread } = require("node:worker_threads");
      exports.job = family({
        name: "job",
        params: { fails: false },
        source: { url: require("node:url").pathToFileURL(__filename).href, export: "job" },
        build({ params }) {
          if (params.fails && !isMainThread) throw new RmcError("bad-model", "Known by its class.");
          return ${COUNTER}.invariant("p", (s) => s.n < 9);
        },
      });`,
    "main.js": `const { check, ModelError } = require("rmc"), { job } = require("./family.js");
      const shared = { workers: 2, tuning: { eagerWorkers: true } };
      Promise.all([
        check("file.ts", shared).then((report) => report.verdict),
        check(job, shared).then((report) => report.verdict),
        check(job, { ...shared, params: { fails: true } }).catch((error) => error.message),
      ]).then(async (results) => {
        const lucky = await check("lucky.ts").catch((error) => error instanceof ModelError && error.code);
        console.log(JSON.stringify([...results, lucky]));
      });`,
  });
  symlinkSync(root, join(folder, "node_modules/rmc"), "junction");
  const results = JSON.parse(execFileSync(process.execPath, ["main.js"], { cwd: folder, encoding: "utf8" }));
  expect(results).toEqual([
    "holds",
    "violated",
    expect.stringContaining("failed: Known by its class."),
    "nondeterministic",
  ]);
  const threadsOf = (file) => readdirSync(folder).filter((name) => name.startsWith(`${file}.thread-`)).length;
  expect([threadsOf("file.ts"), threadsOf("family.js")]).toEqual([2, 3]);
});
