import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { checkSync, family, Session, simulate, system } from "rmc";
import { describe, expect, test } from "vitest";
import { rmc } from "../../support/cli.ts";
import { root } from "../../support/files.ts";
import { counter, project } from "../../support/models.ts";

const always = () => true;
const jump = { run: (s) => (s.n = 3) };
const library = pathToFileURL(join(root, "dist/esm/index.js")).href;
const node = (args, cwd = root) => execFileSync(process.execPath, args, { cwd, encoding: "utf8" });

describe("in a test file", () => {
  const withJump = (m) => m.action("jump", jump);
  const form = "reachable";

  test.each([
    [
      "a statement",
      (m) =>
        void [1].forEach(() => {
          m.action("jump", jump);
        }),
    ],
    [
      "a chain",
      (m) => {
        m.action("jump", jump).invariant("low", (s: { n: number }) => s.n < 3);
      },
    ],
    [
      "the right of &&",
      (m) => {
        m.kind && m.eventually("p", always);
      },
    ],
    [
      "a branch of ?:",
      (m) => {
        m.kind ? m.deadlockFree("p") : m;
      },
    ],
    [
      "an optional call",
      (m) => {
        m?.leadsTo("p", always, always);
      },
    ],
    [
      "a computed method",
      (m) => {
        m[form]("p", always);
      },
    ],
    [
      "a callback of forEach",
      (m) => {
        // biome-ignore lint/suspicious/useIterableCallbackReturn: this is the mistake under test
        ["a", "b"].forEach((name) => m.action(name, jump));
      },
    ],
    [
      "an unused reduce",
      (m) => {
        ["a", "b"].reduce((next, name) => next.action(name, jump), m);
      },
    ],
    [
      "the result of a helper",
      (m) => {
        withJump(m);
      },
    ],
  ])("%s is refused at its line", (_, slip) => {
    const m = counter();
    slip(m);
    expect(() => checkSync(m.invariant("any", always))).toThrow(
      /was thrown away.*\n +at .*thrown-away\.test\.ts:\d+:\d+$/,
    );
  });

  test("results that are kept are legal and silent, whether or not they are ever checked", () => {
    const base = counter();
    const kept = [base.action("a", jump), withJump(base), { m: base.invariant("p", always) }];
    const mapped = ["b", "c"].map((name) => base.action(name, jump));
    let assigned = base;
    assigned = assigned.action("d", jump);
    kept.push(base.reachable("q", always), ...mapped, assigned);
    expect(() => base.action("e", jump)).not.toThrow();
    expect(checkSync(base.invariant("any", always))).toMatchObject({ verdict: "holds", warnings: [] });
  });

  test("a system is held to it, and so is every tool", async () => {
    const still = system({ init: 0, next: () => [] });
    still.invariant("lost", () => false);
    const thrownAway = expect.objectContaining({ code: "thrown-away" });
    expect(() => checkSync(still)).toThrow(thrownAway);
    expect(() => Session.start(still)).toThrow(thrownAway);
    await expect(simulate(still)).rejects.toThrow(thrownAway);
  });

  test("a line that only a fault reaches is refused with that fault", () => {
    const leaky = family({
      name: "leaky",
      faults: { leap: "Leaps" },
      build({ faults }) {
        const m = counter();
        if (faults.leap) m.action("jump", jump);
        return m.invariant("any", always);
      },
    });
    expect(checkSync(leaky).verdict).toBe("holds");
    expect(() => checkSync(leaky, { faults: ["leap"] })).toThrow('"jump" was thrown away');
  });
});

const START = "model({ state: { on: t.bool }, init: { on: true } })";

test.each([
  [
    "m.ts",
    `enum Id { Off = "off" }\ninterface S { on: boolean }\nm\n  .invariant<Id>(Id.Off, (s: S): boolean => !s.on) as unknown;`,
    "6:4",
  ],
  ["m.js", `console.error(import.meta.url.length)\r\n/* é😀 */ m.invariant("off", (s) => !s.on)\r`, "4:13"],
  ["old (2)/m.tsx", `export const view = () => <b>{1}</b>;\nif (m) m.invariant("off", (s) => !s.on);`, "4:10"],
])("rmc explore names the line in %s", async (name, lines, place) => {
  const cwd = project({ [name]: `import { model, t } from "rmc";\nconst m = ${START};\n${lines}\nexport default m;` });
  const { code, stdout, stderr } = await rmc(["explore", name], { cwd });
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(`at ${join(cwd, name)}:${place}\n`);
});

test("models in one file may share a base", async () => {
  const text = `import { model, t } from "rmc";
    const base = ${START};
    export const off = base.invariant("off", (s) => !s.on);
    export default base.invariant("on", (s) => s.on);`;
  const result = await rmc(["explore", "m.ts", "--strict"], { cwd: project({ "m.ts": text }) });
  expect(result).toMatchObject({ code: 0, stderr: "" });
});

const PROGRAM = `import { checkSync, model, t } from "${library}";
const m = ${START};
m.invariant("off", (s) => !s.on);
try { console.log(checkSync(m.invariant("on", (s) => s.on)).warnings[0]); } catch (error) { console.log(error.message); }`;

test("a minified bundle is read as it is, or through its source map", () => {
  const cwd = project({ "main.ts": PROGRAM });
  const options = { bundle: true, minify: true, format: "esm", sourcemap: true, external: [library] } as const;
  buildSync({ ...options, absWorkingDir: cwd, entryPoints: ["main.ts"], outfile: "out.mjs" });
  expect(node(["out.mjs"], cwd)).toContain(`at ${join(cwd, "out.mjs")}:1:`);
  expect(node(["--enable-source-maps", "out.mjs"], cwd)).toContain(`at ${join(cwd, "main.ts")}:3:3`);
});

test("with no source to read, it is a warning", () => {
  expect(node(["--input-type=module", "--eval", PROGRAM])).toContain('The property "off" is not in this model');
});
