import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeOutput } from "../../src/host/output-file.ts";
import { bin, rmc, start } from "../support/cli.ts";
import { scratch } from "../support/files.ts";

const NOTE = { name: "a note", mark: ["kind", "note"] };
const note = (text) => JSON.stringify({ text, kind: "note" });
const read = (...path) => fs.readFileSync(join(...path), "utf8");
const PROBE = "conform reference --probe resume";

/** Runs a shell script in which `rmc` is the built command. `ulimit -f` counts blocks of 512 bytes there. */
function shell(cwd, script, input = "") {
  const env = { ...process.env, NODE: process.execPath, BIN: bin };
  return spawnSync("sh", ["-c", `rmc() { "$NODE" "$BIN" "$@"; }; ${script}`], { cwd, env, input, encoding: "utf8" });
}

describe("a file that a command writes", () => {
  test.each([
    ["nothing", ""],
    ["earlier output", note("old")],
    ["earlier output as an editor saved it", `\ufeff${note("old")}\r\n`],
  ])("replaces %s, and keeps its mode", (_, earlier) => {
    const path = join(scratch(), "file");
    fs.writeFileSync(path, earlier, { mode: 0o600 });
    writeOutput(path, note("new"), NOTE);
    expect([read(path), fs.statSync(path).mode & 0o777]).toEqual([note("new"), 0o600]);
  });

  test.each(["name: mine", "null", '{"inner":{"kind":"note"}}', `// ${note("quoted")}`])("leaves %s alone", (mine) => {
    const path = join(scratch(), "file");
    fs.writeFileSync(path, mine);
    expect(() => writeOutput(path, note("new"), NOTE)).toThrow("it already exists, and is not a note.");
    expect(read(path)).toBe(mine);
  });

  test("goes through a symbolic link, whether or not its target exists", () => {
    const folder = scratch();
    const link = join(folder, "link");
    fs.symlinkSync("target", link);
    for (const text of ["first", "second"]) {
      writeOutput(link, note(text), NOTE);
      expect([fs.readlinkSync(link), read(folder, "target")]).toEqual(["target", note(text)]);
    }
  });

  test("may be a named pipe", () => {
    const pipe = join(scratch(), "pipe");
    execFileSync("mkfifo", [pipe]);
    const reader = fs.openSync(pipe, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    writeOutput(pipe, note("piped"), NOTE);
    expect([fs.readFileSync(reader, "utf8"), fs.statSync(pipe).isFIFO()]).toEqual([note("piped"), true]);
    fs.closeSync(reader);
  });

  test.each(["", "> out; cat out"])("may be /dev/stdout %s", (redirection) => {
    const { stdout } = shell(scratch(), `rmc step ${redirection}`, "run\nsave /dev/stdout\n");
    expect(stdout).toMatch(/> run.*"format": "rmc-trace".*Saved 1 step/s);
  });

  test.each([
    ["mine.yaml", "it already exists, and is not a profile"],
    [".", "it is a folder"],
    ["nowhere/profile.json", "its folder does not exist"],
  ])("--profile %s is refused before any probe runs", async (path, cause) => {
    const cwd = scratch();
    fs.writeFileSync(join(cwd, "mine.yaml"), "name: mine\n");
    const run = await rmc([...PROBE.split(" "), "--profile", path], { cwd });
    expect(run).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(cause) });
    expect(read(cwd, "mine.yaml")).toBe("name: mine\n");
  });

  test("--profile replaces an earlier profile", () => {
    const cwd = scratch();
    fs.writeFileSync(join(cwd, "p.json"), '{"kind":"rmc-runtime-profile"}');
    expect(shell(cwd, `rmc ${PROBE} --profile p.json`).status).toBe(0);
    expect(JSON.parse(read(cwd, "p.json")).framework).toBe("reference");
  });
});

describe("under a limit on a file's size", () => {
  test("an earlier trace stays whole", () => {
    const cwd = scratch();
    shell(cwd, "rmc step", "run\nsave t.json\n");
    const earlier = read(cwd, "t.json");
    const { stderr } = shell(cwd, "ulimit -f 1; rmc step", "run\ncrash\nsave t.json\n");
    expect(stderr).toContain("Cannot write t.json: it would pass the limit");
    expect([fs.readdirSync(cwd), read(cwd, "t.json")]).toEqual([["t.json"], earlier]);
  });

  test.each([
    ["init out/w.yaml", 1],
    ["ui --export out", 16],
  ])("rmc %s leaves nothing, and can be tried again", (command, blocks) => {
    const cwd = scratch();
    expect(shell(cwd, `mkdir out; ulimit -f ${blocks}; rmc ${command}`).status).toBe(2);
    expect(fs.readdirSync(join(cwd, "out"))).toEqual([]);
    expect(shell(cwd, `rmc ${command}`).status).toBe(0);
  });

  test.each(["explore --json", "explore --fault replay-on-crash", "--help"])("rmc %s > file exits 2", (command) => {
    const { status, stderr } = shell(scratch(), `ulimit -f 1; rmc ${command} > file`);
    expect(status).toBe(2);
    expect(stderr).toMatch(/^error: Could not write the result: EFBIG.*\n$/m);
    expect(stderr).not.toContain("before it had a result");
  });
});

test.each([
  ["explore", 0],
  ["explore --fault replay-on-crash --format mermaid", 1],
  ["explore missing.ts", 2],
  ["explore --max-states 3", 3],
  [`${PROBE} --profile /dev/stderr`, 0],
])("with nobody reading, rmc %s still exits %i", async (command, code) => {
  const { child, done } = start(command.split(" "));
  child.stdout.destroy();
  child.stderr.destroy();
  expect((await done).code).toBe(code);
});
