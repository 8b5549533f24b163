import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

const DEBIAN = "/usr/lib/postgresql";

/** The folder with PostgreSQL's server programs: Debian's newest, or else one on the PATH. */
function findPrograms() {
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

/**
 * Starts a new, empty PostgreSQL server on loopback. `url` is its superuser's. `stop` ends it and removes its files;
 * `down` and `up` make an outage that keeps them. `settings` are server settings, such as `{ fsync: "off" }`.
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

  const up = () =>
    new Promise((ready, fail) => {
      let log = "";
      server = spawn(join(programs, "postgres"), ["-D", folder, ...flags], {
        ...options,
        stdio: ["ignore", "ignore", "pipe"],
      });
      server.stderr.setEncoding("utf8").on("data", (text) => {
        log = (log + text).slice(-4000);
        if (log.includes("ready to accept connections")) ready();
      });
      server.on("error", fail).on("close", () => fail(new Error(`PostgreSQL did not start:\n${log}`)));
    });
  const down = async () => {
    // SIGINT is PostgreSQL's fast shutdown, which does not wait for clients to leave.
    if (server?.exitCode === null && server.kill("SIGINT")) await once(server, "exit");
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
