import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  DEFAULT_RUNTIME,
  EARLY,
  EFFECTS,
  ERRORS,
  FIRES,
  KEYS,
  RUNTIME_FIELDS,
  TYPES,
} from "../../../../models/workflow/workflow.ts";
import { loadWorkflow } from "../../../../src/tools/workflow/load.ts";
import { parseWorkflow } from "../../../../src/tools/workflow/parse.ts";
import { MOST_STEPS, STEP_FIELDS, stepSchema, WAIT_FIELDS } from "../../../../src/tools/workflow/schema.ts";
import { root, scratch } from "../../../support/files.ts";

const TEXT = `name: refund
steps:
  - id: quote
    effect: none
  - id: pay
    approval: { maxWait: 3d }
    effect: keyed
    keyTtl: 24h
  - id: notify
    needs: [pay]
runtime:
  workers: 2
  claim: read-path
  lease: true
`;

const plainStep = { effect: "plain", key: "stable", keyTtl: "forever", approval: false, fires: "after-approval" };
const REFUND = {
  name: "refund",
  steps: [
    { ...plainStep, id: "quote", needs: [], effect: "none" },
    { ...plainStep, id: "pay", needs: ["quote"], effect: "keyed", keyTtl: "24h", approval: { maxWait: "3d" } },
    { ...plainStep, id: "notify", needs: ["pay"] },
  ],
  runtime: { ...DEFAULT_RUNTIME, workers: 2, claim: "read-path", lease: true },
};

function load(content) {
  const file = join(scratch(), "flow.yaml");
  writeFileSync(file, content);
  return loadWorkflow(file);
}

describe("a file as people save it", () => {
  test.each([
    ["plain", TEXT],
    ["with a BOM", `\ufeff${TEXT}`],
    ["with CRLF", TEXT.replaceAll("\n", "\r\n")],
    ["with CR", TEXT.replaceAll("\n", "\r")],
    ["in UTF-16LE", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
    ["in UTF-16BE", Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16()],
    ["in UTF-16 with no BOM", Buffer.from(TEXT, "utf16le")],
    ["with comments", `# a\n---\n${TEXT.replaceAll("\n", " # b\n")}`],
    ["with no-break spaces", TEXT.replaceAll(" ", "\u00a0")],
    ["with anchors", `x-key: &key { effect: keyed }\n${TEXT.replace("effect: keyed", "<<: *key")}`],
    ["in capitals", TEXT.toUpperCase().replace(/REFUND|QUOTE|PAY|NOTIFY/g, (id) => id.toLowerCase())],
    ["in snake case", TEXT.replace("keyTtl", "key_ttl").replace("read-path", "Read_Path")],
    ["with durations in words", TEXT.replace("24h", "24 hours").replace("3d", "72 Hours")],
    ["with values in quotes", TEXT.replace("2\n", '"2"\n').replace("true", '"yes"')],
    ["with one need and no list", TEXT.replace("[pay]", "pay")],
    ["as JSON with tabs", JSON.stringify({ $schema: "s.json", version: 1, ...REFUND }, null, "\t")],
  ])("%s", async (_, content) => {
    expect(await load(content)).toEqual(REFUND);
  });

  test("ids keep their spelling, in any script", async () => {
    const { name, steps } = await load(
      'steps: [{id: 支払い}, {id: 007}, {id: 1.10}, {id: café}, {id: x, needs: ["cafe\\u0301"]}]',
    );
    expect(steps.map(({ id }) => id)).toEqual(["支払い", "007", "1.10", "café", "x"]);
    expect([name, steps[4].needs]).toEqual(["flow", ["café"]]);
  });
});

describe("a mistake is refused with its line", () => {
  test.each([
    ["keyTtl", "keyTll", /line 8: Unknown key "keyTll". Did you mean "keyTtl"/],
    ["runtime:", "runtme:", /line 11: .*Did you mean "runtime"/],
    ["maxWait", "maxWiat", /line 6: .*Did you mean "maxWait"/],
    ["effect: keyed", "effect: keyd", /line 7: Unknown effect "keyd". Did you mean "keyed"/],
    ["effect: keyed", "effect:", /line 7: effect must be one of .*got nothing/],
    ["lease: true", "lease: ture", /line 14: .*Did you mean "true"/],
    ["{ maxWait: 3d }", "ture", /line 6: approval .*Did you mean "true"/],
    ["{ maxWait: 3d }", "", /line 6: approval .*got nothing/],
    ["id: notify", "id: quote", /line 9: The id "quote" is a duplicate.*line 3/],
    ["[pay]", "[pya]", /line 10: Unknown step "pya". Did you mean "pay"/],
    ["[pay]", "[notify]", /line 10: The needs are circular: notify needs notify/],
    ["effect: none", "needs: [notify]", /line 4: .*quote needs notify needs pay needs quote/],
    ["24h", "24", /line 8: keyTtl needs a duration with a unit.*Did you mean "24h"/],
    ["24h", "24 huors", /line 8: .*Did you mean "24 hours"/],
    ["24h", "6M", /line 8: keyTtl is "6M": minutes or months/],
    ["24h", "24 bananas", /line 8: keyTtl needs a duration with a unit.*got "24 bananas".$/],
    ["effect: none", "key: per-attempt", /line 4: "quote" has a key, but its effect is plain/],
    ["needs:", "depends_on:", /line 10: Unknown key "depends_on". Did you mean "needs"/],
    ["needs:", "colour:", /line 10: Unknown key "colour".\nChoose from/],
    ["name: refund", "draft: perhaps", /line 1: draft must be true or false/],
    ["24h", "-1h", /line 8: keyTtl needs a duration/],
    ["workers: 2", "workers: 0", /line 12: .*The nearest valid value is 1/],
    ["workers: 2", "workers: 2.5", /line 12: workers must be a whole number/],
    ["effect: keyed", "effect: plain", /line 8: "pay" has a keyTtl, but its effect is plain/],
    ["effect: none", "fires: before-approval", /line 4: .*has no approval/],
    ["effect: none", "crashes: 2", /line 4: .*It belongs under runtime/],
    ["lease: true", "Claim: none", /line 14: claim is given twice/],
    ["lease: true", "claim: none", /line 14: claim is given twice/],
    ["- id: notify", "- effect: none", /line 9: This step needs an id/],
    ["[pay]", "[pay", /line 1\d: This is not valid YAML/],
    ["[pay]", "*nowhere", /line 10: The alias \*nowhere/],
    ["name: refund", "version: 2", /line 1: version/],
    ["runtime:", "---\nruntime:", /line 11: A second document/],
    ["name: refund", "```yaml\nname: refund", /line 1: This is a Markdown fence/],
    [TEXT, '// mine\n{\n  "steps": [{ "id": "a" }]\n}', /line 1: .* this kind of comment/],
    [TEXT, "", /line 1: The file is empty/],
    [TEXT, "# nothing\n", /line 1: The file is empty/],
    [TEXT, "steps: []", /line 1: steps must list a step/],
    [TEXT, "name: a", /line 1: A workflow needs steps/],
  ])("%#: %s", (from, to, message) => {
    expect(() => parseWorkflow(TEXT.replace(from, to))).toThrow(message);
  });

  test("in an anchor, at the anchor", () => {
    expect(() => parseWorkflow("x-a: &a\n  efect: none\nsteps:\n  - id: a\n    <<: *a")).toThrow(/line 2: Unknown key/);
  });

  test("in another encoding", async () => {
    await expect(load(Buffer.from("steps:\n  - id: café\n", "latin1"))).rejects.toThrow(/line 2: This is not UTF-8/);
  });
});

describe("limits", () => {
  const steps = (count) => JSON.stringify({ steps: Array.from({ length: count }, (_, id) => ({ id })) });
  const laughs = Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join("\n");

  test.each([
    ["size", `${TEXT}#${" ".repeat(300_000)}`, /larger than the limit of 256 KiB/],
    ["steps", steps(MOST_STEPS + 1), /201 steps; the limit is 200/],
    ["alias expansion", `x-0: &a0 [x]\n${laughs}\n${TEXT}`, /aliases expanded, this passes the limit/],
    ["an alias of itself", "steps: &a [*a]", /no finished anchor/],
    ["brackets", `steps: ${"[".repeat(100_000)}`, /nests deeper/],
    ["dashes", "- ".repeat(100_000), /nests deeper/],
  ])("%s", async (_, content, message) => {
    await expect(load(content)).rejects.toThrow(message);
  });

  test("the most steps are taken", () => {
    expect(parseWorkflow(steps(MOST_STEPS)).steps).toHaveLength(MOST_STEPS);
  });
});

test("the JSON Schema has the fields, choices, ranges and defaults that the parser has", () => {
  const { definitions, properties } = JSON.parse(readFileSync(join(root, "schemas/workflow.schema.json"), "utf8"));
  const step = definitions.step.properties;
  expect(Object.keys(step)).toEqual(["id", ...STEP_FIELDS]);
  expect(Object.keys(step.approval.anyOf[1].properties)).toEqual(WAIT_FIELDS);
  expect([step.errors.enum, step.approval.anyOf[1].properties.early.enum]).toEqual([ERRORS, EARLY]);
  for (const field of ["maxVisits", "items", "retry"]) {
    const { minimum, maximum } = step[field].anyOf?.[0] ?? step[field];
    const problemWith = (value) => stepSchema.safeParse({ [field]: value }).error;
    expect([minimum - 1, minimum, maximum, maximum + 1].map((value) => !problemWith(value))).toEqual([
      false,
      true,
      true,
      false,
    ]);
  }
  expect([step.effect.enum.toSorted(), step.fires.enum, step.key.enum]).toEqual([EFFECTS.toSorted(), FIRES, KEYS]);
  expect(properties.steps.maxItems).toBe(MOST_STEPS);
  const { type, ...settings } = definitions.runtime.properties;
  expect([Object.keys(settings), type.enum]).toEqual([Object.keys(RUNTIME_FIELDS), TYPES]);
  for (const [name, field] of Object.entries(settings)) {
    expect({ summary: field.description, min: field.minimum, max: field.maximum, choices: field.enum }).toEqual(
      RUNTIME_FIELDS[name],
    );
    expect(field.default ?? (field.$ref && "forever")).toBe(DEFAULT_RUNTIME[name]);
  }
});
