import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, expect, test } from "vitest";
import { applications, binIn } from "../../../bench/scenario/project.ts";
import { root } from "../../support/files.ts";
import { tsc } from "../../support/programs.ts";
import "./support.ts";

// The examples must lie inside the project to find their packages.
const cwd = mkdtempSync(join(applications, "example-"));
cpSync(join(root, "examples/applications"), cwd, { recursive: true });
afterAll(() => rmSync(cwd, { recursive: true, force: true }));

async function explore(...args) {
  const options = { cwd, reject: false, env: { TEST_DATABASE_URL: undefined } };
  const { stdout } = await execa(process.execPath, [binIn(applications), "explore", ...args, "--json"], options);
  return JSON.parse(stdout);
}

/** Each step, with the source line that it points at. */
async function storyOf(file) {
  const { properties } = await explore(file, "--fault", "no-key", "--bail");
  return properties
    .find(({ id }) => id === "charged once")
    .trace.steps.map(({ action, scene: { at } }) => {
      const [path, line] = at?.split(":") ?? [];
      return [action, path && readFileSync(join(cwd, path), "utf8").split("\n")[line - 1]];
    });
}

const at = (action, code) => [action, code && expect.stringContaining(code)];

test("the examples type-check against the libraries' own types", async () => {
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    types: ["node"],
    noEmit: true,
    skipLibCheck: true,
    allowImportingTsExtensions: true,
  };
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  expect(await tsc(cwd)).toEqual({ code: 0, output: "" });
});

test.each(["stripe/webhook.ts", "inngest/renewal.ts"])("%s holds", async (file) => {
  expect(await explore(file)).toMatchObject({ verdict: "holds", complete: true, warnings: [] });
});

test("without a key, two deliveries of the webhook charge twice", async () => {
  const delivery = [at("start"), at("db.query", "db.select()"), at("stripe.fetch", "paymentIntents.create")];
  expect(await storyOf("stripe/webhook.ts")).toEqual([...delivery, ...delivery]);
});

test("without a key, a step whose reply is lost charges twice", async () => {
  const attempt = [at("start"), at("inngest.read", "inngest.read"), at("stripe.fetch", "paymentIntents.create")];
  const lost = [at("failed inngest.record", "inngest.record"), at("end")];
  expect(await storyOf("inngest/renewal.ts")).toEqual([...attempt, ...lost, ...attempt]);
});

/** The webhook's scenario, with some of its text replaced. */
function variant(name, ...changes) {
  const text = readFileSync(join(cwd, "stripe/webhook.ts"), "utf8");
  writeFileSync(
    join(cwd, name),
    changes.reduce((changed, [from, to]) => changed.replace(from, to), text),
  );
  return name;
}

test("alone, Stripe's SDK retries a lost reply with the same key", async () => {
  const file = variant(
    "stripe/alone.ts",
    ["copies: 2", "copies: 1"],
    ["crashes: 1", "crashes: 0"],
    [".eventually(", '.eventually("never 500", (s) => s.processes.hook[0].result === 200).eventually('],
    ["status >= 500", "status < 0"],
  );
  expect(await explore(file, "--fault", "no-key", "--set", "timeouts=0")).toMatchObject({
    verdict: "holds",
    warnings: [],
  });
});

test("Stripe's SDK refuses an event with a wrong signature", async () => {
  const file = variant("stripe/forged.ts", ['"sha256", env.WEBHOOK_SECRET', '"sha256", "forged"']);
  const { properties } = await explore(file, "--bail");
  expect(properties[0].explanation).toContain("No signatures found matching the expected signature");
});
