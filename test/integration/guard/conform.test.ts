import { expect, test } from "vitest";
import { folder } from "../../../bench/guard/packages.ts";
import { rmc } from "../../support/cli.ts";
import { KINDS, useDatabases } from "./support.ts";

const databases = useDatabases();

test.each(KINDS)("the guarded graph conforms on every probe, on %s", async (kind) => {
  const store = kind === "postgres" ? ["--postgres", databases.server.url] : [];
  const { code, stdout, stderr } = await rmc([
    "conform",
    "langgraph-js",
    "--guard",
    "--project",
    folder,
    ...store,
    "--json",
  ]);
  const { probes } = JSON.parse(stdout);
  expect(probes.filter(({ verdict }) => verdict !== "conforms")).toEqual([]);
  expect(probes.map(({ id }) => id)).toEqual(expect.arrayContaining(["fork", "race", "frozen-winner", "crash-sweep"]));
  expect(code, stderr).toBe(0);
});
