import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

const DEBIAN = "/usr/lib/postgresql";

/** The folder with PostgreSQL's server programs: Debian's newest, or else one on the PATH. */
export function findPrograms() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [...versions.map((name) => join(DEBIAN, name, "bin")), ...(process.env.PATH ?? "").split(delimiter)];
  return folders.find((folder) => existsSync(join(folder, "initdb")));
}

/** For `describe.skipIf`. Never true in CI, where a missing server must fail the tests. */
export const skipPostgres = !process.env.CI && findPrograms() === undefined;

/** PostgreSQL refuses to run as root, so root runs it as `nobody`. */
function unprivileged() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

const QUIET = ["ignore", "ignore", "pipe"];

function untilLogged(server, line) {
  return new Promise((ready, fail) => {
    let log = "";
    server.stderr.setEncoding("utf8").on("data", (text) => {
      log = (log + text).slice(-4000);
      if (log.includes(line)) ready();
    });
    server.on("error", fail).on("close", () => fail(new Error(`${server.spawnfile} did not start:\n${log}`)));
  });
}

/**
 * Starts a new, empty PostgreSQL server on loopback. `url` is its superuser's. `stop` ends it and removes its files;
 * `down` and `up` make an outage that keeps them, and `down("SIGQUIT")` is a crash. `settings` are server settings, such as `{ fsync: "off" }`.
 */
export async function startPostgres(settings = {}) {
  const programs = findPrograms();
  if (!programs) throw new Error("PostgreSQL is not installed. On Debian: apt-get install postgresql");
  const folder = mkdtempSync(join(tmpdir(), "rmc-postgres-"));
  const user = unprivileged();
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: { ...process.env, LC_ALL: "C" } };
  const port = await freePort();
  const all = { listen_addresses: "127.0.0.1", port, unix_socket_directories: "", max_connections: 300, ...settings };
  const flags = Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
  let server = null;

  const up = () => {
    server = spawn(join(programs, "postgres"), ["-D", folder, ...flags], { ...options, stdio: QUIET });
    return untilLogged(server, "ready to accept connections");
  };
  const down = async (signal = "SIGINT") => {
    // SIGINT is PostgreSQL's fast shutdown, which does not wait for clients to leave.
    if (server?.exitCode === null && server.kill(signal)) await once(server, "exit");
    server = null;
  };
  const stop = async () => {
    await down();
    rmSync(folder, { recursive: true, force: true });
  };

  try {
    const init = ["-D", folder, "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync"];
    execFileSync(join(programs, "initdb"), init, { ...options, stdio: "pipe" });
    await up();
  } catch (error) {
    await stop();
    throw error;
  }
  return { url: `postgres://postgres@127.0.0.1:${port}/postgres`, stop, down, up };
}

/** Starts PgBouncer in transaction mode, before the server at `url`. `through(url)` is the way to a database there. */
export async function startPgBouncer(url) {
  const program = ["/usr/sbin", ...(process.env.PATH ?? "").split(delimiter)]
    .map((folder) => join(folder, "pgbouncer"))
    .find(existsSync);
  if (!program) throw new Error("PgBouncer is not installed. On Debian: apt-get install pgbouncer");
  const folder = mkdtempSync(join(tmpdir(), "rmc-pgbouncer-"));
  const user = unprivileged();
  if (user) chownSync(folder, user.uid, user.gid);
  const port = await freePort();
  const settings = [
    "[databases]",
    `* = host=127.0.0.1 port=${new URL(url).port} user=postgres`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = any",
    "pool_mode = transaction",
    "max_client_conn = 500",
    // Few server connections, taken in turn, so that no client gets the same one twice running.
    "default_pool_size = 3",
    "server_round_robin = 1",
  ];
  writeFileSync(join(folder, "pgbouncer.ini"), `${settings.join("\n")}\n`);
  const pooler = spawn(program, ["pgbouncer.ini"], { ...user, cwd: folder, stdio: QUIET });
  await untilLogged(pooler, "process up");
  return {
    through: (direct) => Object.assign(new URL(direct), { port }).href,
    async stop() {
      if (pooler.kill("SIGKILL")) await once(pooler, "exit");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
