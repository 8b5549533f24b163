import { expect, test } from "vitest";
import { folder } from "../../../bench/guard/packages.ts";
import { expectShipped, profiled } from "../../cli/conform/support.ts";
import { KINDS, useDatabases } from "./support.ts";

const databases = useDatabases();

test.each(KINDS)("the guarded graph conforms on every probe, on %s", async (kind) => {
  const store = kind === "postgres" ? ["--postgres", databases.server.url] : [];
  const { code, stderr, report, profile } = await profiled(["langgraph-js", "--guard", "--project", folder, ...store]);
  const { probes } = report;
  expect(probes.filter(({ verdict }) => verdict !== "conforms")).toEqual([]);
  expect(probes.map(({ id }) => id)).toEqual(expect.arrayContaining(["fork", "race", "frozen-winner", "crash-sweep"]));
  expect(code, stderr).toBe(0);
  expectShipped(kind === "postgres" ? "langgraph-js-guard-postgres" : "langgraph-js-guard", profile);
});
