import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { verify } from "../../../../src/entries/index.ts";
import { toProfile } from "../../../../src/tools/conform/profile.ts";
import { loadProfile } from "../../../../src/tools/workflow/profile.ts";
import { root, scratch } from "../../../support/files.ts";

const NAMES = readdirSync(join(root, "profiles")).map((file) => file.replace(".json", ""));
const shipped = (name) => join(root, "profiles", `${name}.json`);
const read = (file) => JSON.parse(readFileSync(file, "utf8"));
const noteOf = async (nameOrFile) => (await loadProfile(nameOrFile)).note;

function enterScratch() {
  const before = process.cwd();
  process.chdir(scratch());
  onTestFinished(() => process.chdir(before));
}

function own(fields, file = join(scratch(), "runtime.json")) {
  const profile = { schema: 1, kind: "rmc-runtime-profile", framework: "toy", runtime: { claim: "none" }, ...fields };
  writeFileSync(file, JSON.stringify(profile));
  return file;
}

describe.each(NAMES)("the shipped profile %s", (name) => {
  const profile = read(shipped(name));

  test("is what --profile makes of the recorded run", () => {
    const run = read(join(root, "docs/results", `${name}.json`));
    expect(profile).toEqual(toProfile(run, run.runtime));
  });

  test("gives its settings, and says what they were measured on", async () => {
    const { workflow, bounds, doubts } = await verify({ steps: [{ id: "pay" }] }, { runtime: name });
    expect(workflow.runtime).toMatchObject(profile.runtime);
    expect(doubts).toHaveLength(profile.unexplained?.length ?? 0);
    const settings = Object.entries(profile.settings).map((entry) => entry.join("="));
    const version = Object.entries(profile.versions)[0].join(" ");
    for (const part of [profile.framework, version, `store: ${profile.store}`, ...settings]) {
      expect(bounds.join("\n")).toContain(part);
    }
  });
});

describe("a name", () => {
  test.each(["DBOS", "Dbos"])("may be written %s", async (name) => {
    expect(await loadProfile(name)).toEqual(await loadProfile("dbos"));
  });

  test("gives way to a file of that very name, but not to a folder", async () => {
    enterScratch();
    own({}, "dbos");
    mkdirSync("mastra");
    expect(await noteOf("dbos")).toContain("Measured on toy");
    expect(await noteOf("mastra")).toContain("Measured on Mastra");
  });

  test.each([
    ["mastr", "mastra"],
    ["langgraph.js", "langgraph-js"],
    ["openai", "openai-agents"],
  ])("such as %s is taken for a slip", async (given, meant) => {
    await expect(loadProfile(given)).rejects.toThrow(`Unknown runtime "${given}". Did you mean "${meant}"?`);
  });

  test.each(["temporal", "", "..", "x".repeat(5000)])("that is near none gets the list (%#)", async (given) => {
    const error = await loadProfile(given).catch((thrown) => thrown);
    expect(error.code).toBe("unknown-value");
    expect(error.message).not.toContain("Did you mean");
    for (const part of [...NAMES, "--profile FILE"]) expect(error.message).toContain(part);
  });

  test.each(["dbos.json", "./dbos", "missing/dbos"])("is not looked for in the path %s", async (path) => {
    await expect(loadProfile(path)).rejects.toMatchObject({ code: "no-such-file" });
  });
});

describe("the note", () => {
  test("names the packages of one's own profile, and not the interpreter", async () => {
    const versions = { toy: "1.2.3", "toy-store": "0.4.0", node: "20.1.0" };
    expect(await noteOf(own({ versions }))).toContain("Measured on toy (toy 1.2.3, toy-store 0.4.0): claim.");
  });

  test.each([{}, { versions: null, store: 1, settings: ["a"] }])("does without them in %j", async (fields) => {
    expect(await noteOf(own(fields))).toContain("Measured on toy: claim.");
  });

  test.each([
    ["langgraph-js", "use --runtime langgraph-js-async, or add"],
    ["langgraph-js-postgres", "use --runtime langgraph-js-postgres-async, or add"],
    ["langgraph-py", "add"],
    ["langgraph-py-postgres", "add"],
  ])("of %s says that sync is not LangGraph's default", async (name, instead) => {
    const note = await noteOf(name);
    expect(note).toContain("LangGraph's own default durability is async, but this profile was measured with sync.");
    expect(note).toContain(`sync, ${instead} --set runtime.durability=async.`);
  });

  test.each(["langgraph-js-async", "langgraph-js-exit", "langgraph-js-guard", "dbos"])(
    "of %s does not",
    async (name) => {
      expect(await noteOf(name)).not.toContain("default durability");
    },
  );
});

describe("a doubt", () => {
  const COPY = /copy (.+) into your project, remove the entry from the copy/;

  test("of a shipped profile names a file to copy, and that of the copy says to edit it", async () => {
    enterScratch();
    const [doubt] = (await loadProfile("langgraph-js")).doubts;
    const [, original] = COPY.exec(doubt);
    expect(resolve(original)).toBe(shipped("langgraph-js"));
    copyFileSync(original, "mine.json");
    const copy = await loadProfile("mine.json");
    expect(copy.doubts[0]).toContain("remove the entry from mine.json.");
    expect(copy.note).toContain("sync, add --set runtime.durability=async.");
  });

  test("says to copy a shipped profile that was given by its path", async () => {
    enterScratch();
    symlinkSync(root, "rmc");
    expect((await loadProfile("rmc/profiles/langgraph-js.json")).doubts[0]).toMatch(COPY);
  });
});
