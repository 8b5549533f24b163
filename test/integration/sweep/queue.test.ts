import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test } from "vitest";
import { rmc, start } from "../../support/cli.ts";
import { scratch } from "../../support/files.ts";
import { ladderFile } from "../../unit/tools/sweep/fixture.ts";
import { silentServer, skipRedis, startRedis } from "./redis.ts";

const eventually = (read) => expect.poll(read, { timeout: 120_000, interval: 50 });

function launch(args, options?) {
  const running = start(args, options);
  onTestFinished(() => void running.child.kill("SIGKILL"));
  return running;
}

const worker = (url, files = [], env = {}) => launch(["worker", ...files, "--redis", url, "--workers", "1"], { env });
const checksMadeBy = ({ output }) => output.stderr.match(/^Checking .*/gm) ?? [];

function queueAt(url, name) {
  const connection = new Redis(url, { retryStrategy: () => null }).on("error", () => {});
  onTestFinished(() => connection.disconnect());
  return new Queue(name, { connection, prefix: "rmc" }).on("error", () => {});
}

/** A worker with STICK set never finishes the check of fault b at top = 2. */
const STICKY = "if (process.env.STICK && !isMainThread && faults.b && params.top === 2) for (;;);";

/** A sweep of 21 cells, whose only worker is stuck in the tenth. */
async function stuckSweep() {
  const redis = await startRedis();
  const file = ladderFile(scratch(), STICKY);
  const args = ["sweep", file, "--set", "top=1..3", "--json"];
  const local = await rmc(args);
  const sweep = () => launch([...args, "--redis", redis.url]);
  const coordinator = sweep();
  const stuck = worker(redis.url, [file], { STICK: "1" });
  await eventually(() => checksMadeBy(stuck).at(-1)).toBe("Checking ladder b top=2 note=");
  return { redis, file, sweep, coordinator, stuck, expected: { code: 0, stdout: local.stdout } };
}

describe.skipIf(skipRedis)("a sweep on Redis", { timeout: 180_000 }, () => {
  test("of the contract equals the local one, and is kept", async () => {
    const { url } = await startRedis();
    const args = ["sweep", "--set", "crashes=0..2", "--combine", "1", "--max-depth", "9", "--json"];
    const workers = [worker(url), worker(url)];
    const { code, stdout } = await rmc(args);
    expect(await rmc([...args, "--redis", url])).toMatchObject({ code, stdout });
    for (const { child } of workers) child.kill("SIGTERM");
    expect(await Promise.all(workers.map(async ({ done }) => (await done).code))).toEqual([0, 0]);
    expect(workers.flatMap(checksMadeBy)).toHaveLength(42);
    expect(await rmc([...args, "--redis", url])).toMatchObject({ code, stdout });
  });

  test("reports every cell once when a worker is killed in mid-job and the coordinator restarts", async () => {
    const { redis, sweep, coordinator, stuck, expected } = await stuckSweep();
    stuck.child.kill("SIGKILL");
    coordinator.child.kill("SIGKILL");
    await Promise.all([stuck.done, coordinator.done]);
    const elsewhere = worker(redis.url, [ladderFile(scratch(), STICKY)]);
    expect(await sweep().done).toMatchObject(expected);
    expect(JSON.parse(expected.stdout).cells).toHaveLength(21);
    expect([checksMadeBy(stuck).length, checksMadeBy(elsewhere).length]).toEqual([10, 12]);
  });

  test("a worker that is told to stop hands its check back, and a sweep takes its own back", async () => {
    const { redis, coordinator, stuck } = await stuckSweep();
    const queue = queueAt(redis.url, "file-ladder");
    stuck.child.kill("SIGTERM");
    expect((await stuck.done).code).toBe(0);
    expect(await queue.getJobCounts()).toMatchObject({ active: 0, waiting: 12, completed: 9, failed: 0 });
    coordinator.child.kill("SIGINT");
    expect((await coordinator.done).code).toBe(3);
    expect(await queue.getJobCounts()).toMatchObject({ waiting: 0, completed: 9 });
  });

  test("goes on when Redis restarts empty", async () => {
    const { redis, file, coordinator, stuck, expected } = await stuckSweep();
    await redis.down();
    stuck.child.kill("SIGTERM");
    expect((await stuck.done).code).toBe(0);
    await redis.up();
    worker(redis.url, [file]);
    expect(await coordinator.done).toMatchObject(expected);
  });

  test("gives up when Redis stays away, while a worker waits for it", async () => {
    const { redis, coordinator, stuck } = await stuckSweep();
    // It could take the last check below, and has no thread to make it on.
    stuck.child.kill("SIGKILL");
    const idle = worker(redis.url);
    await eventually(() => idle.output.stderr).toContain("Waiting at");
    await redis.down();
    const lost = expect.stringContaining(`Redis at 127.0.0.1:${redis.port} failed`);
    expect(await coordinator.done).toMatchObject({ code: 2, stderr: lost });
    await redis.up();
    expect((await rmc(["sweep", "--combine", "0", "--redis", redis.url])).code).toBe(0);
  });

  test("a worker refuses a model whose hash differs, and a right one can then finish", async () => {
    const { url } = await startRedis();
    const file = ladderFile(scratch());
    const stale = worker(url, [ladderFile(scratch(), 'if (params.top > 50) throw new Error("edited");')]);
    const refused = await rmc(["sweep", file, "--redis", url]);
    expect(refused).toMatchObject({ code: 2, stdout: "" });
    expect(refused.stderr).toMatch(
      new RegExp(`worker ${stale.child.pid} on .* refused a check: its model has the hash`),
    );
    expect(checksMadeBy(stale)).toEqual([]);
    stale.child.kill("SIGTERM");
    await stale.done;
    worker(url, [file]);
    expect(await rmc(["sweep", file, "--redis", url])).toMatchObject({
      code: 0,
      stdout: (await rmc(["sweep", file])).stdout,
    });
  });

  test("a worker refuses a job that names a file, or is of another version", async () => {
    const { url } = await startRedis();
    worker(url);
    await rmc(["sweep", "--combine", "0", "--redis", url]);
    const queue = queueAt(url, "contract");
    const [{ data }] = await queue.getCompleted();
    const folder = scratch();
    const [module, marker] = [join(folder, "other.mjs"), join(folder, "ran")];
    writeFileSync(module, `(await import("node:fs")).writeFileSync(${JSON.stringify(marker)}, "");`);
    await queue.add("check", { ...data, source: { url: module } });
    await queue.add("check", { ...data, options: { ...data.options, checkpoint: marker } });
    await queue.add("check", { ...data, version: 2 });
    await eventually(() => queue.getFailedCount()).toBe(3);
    for (const job of await queue.getFailed()) expect(job.failedReason).toContain("cannot read the job");
    expect(existsSync(marker)).toBe(false);
  });

  test.each(["sweep", "worker"])(
    "rmc %s says why it cannot use Redis, and never shows the password",
    async (command) => {
      const redis = await startRedis("--requirepass", "right");
      const failsWith = async (url, cause) => {
        const { code, stderr } = await rmc([command, "--redis", url]);
        expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
        expect(stderr).not.toContain("hunter2");
      };
      await failsWith(`redis://:hunter2@127.0.0.1:${redis.port}`, "WRONGPASS");
      await failsWith(`redis://:right@127.0.0.1:${redis.port}/99`, "DB index is out of range");
      await failsWith(`http://:hunter2@127.0.0.1:${redis.port}`, "needs a URL such as");
      await failsWith(`redis://127.0.0.1:${(await silentServer()).address().port}`, "no answer in 3 s");
      await redis.down();
      await failsWith(`redis://:hunter2@127.0.0.1:${redis.port}`, "ECONNREFUSED");
    },
  );
});
