import { afterAll, beforeAll } from "vitest";
import { startPostgres } from "../../support/postgres.ts";
import { pg, rmc } from "./support.ts";

/** A server for the tests of one file. `database` makes one on it that rmc knows nothing of, and gives its URL. */
export function useServer() {
  let [started, databases] = [undefined, 0];
  beforeAll(async () => {
    started = await startPostgres({ fsync: "off", timezone: "UTC" });
  });
  afterAll(() => started?.stop());
  return {
    get url() {
      return started.url;
    },
    async database(setup) {
      const name = `plain_${++databases}`;
      const url = Object.assign(new URL(started.url), { pathname: name }).href;
      await withClients(started.url, 1, (client) => client.query(`create database ${name}`));
      await withClients(url, 1, (client) => client.query(setup));
      return url;
    },
  };
}

export async function withClients(url, count, work) {
  const clients = Array.from({ length: count }, () => new pg.Client(url));
  try {
    await Promise.all(clients.map((client) => client.connect()));
    return await work(...clients);
  } finally {
    await Promise.all(clients.map((client) => client.end()));
  }
}

export function verdictsOf({ properties }) {
  return Object.fromEntries(properties.map(({ id, verdict }) => [id, verdict]));
}

/** The distinct values of `read`, as sorted JSON, over the states of a complete search in which every process is done. */
export async function endingsOf(spec, read) {
  const endings = new Set();
  const note = (s) => {
    const isOver = Object.keys(spec.processes).every((name) => s.processes[name].every((it) => it.status === "done"));
    if (isOver) endings.add(JSON.stringify(read(s)));
    return true;
  };
  const report = await rmc.check(
    rmc.scenario(spec).invariant("noted", (s) => note(s)),
    { maxTime: "2m" },
  );
  if (report.verdict !== "holds") {
    const reasons = [...report.scenario.cuts, ...report.properties.flatMap(({ explanation }) => explanation ?? [])];
    throw new Error(`The search was ${report.verdict}. ${reasons.join(" ")}`);
  }
  return [...endings].sort();
}
