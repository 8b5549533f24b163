// The process that runs a scenario's database. When its parent has gone, however that happened, it drops the database.
import { messageOf, RmcError } from "../../../base/errors.ts";
import type { JobReply, OpenJob, OpenResult, PlayJob, PlayResult } from "../protocol/jobs.ts";
import { masked } from "../protocol/sql.ts";
import type { SqlEngine } from "./engine.ts";
import { MAY_HOLD, Player } from "./play.ts";
import { Rows } from "./rows.ts";
import { runSetup } from "./setup.ts";

const MAY_CHANGE_SCHEMA = /\b(create|alter|drop|call)\b|(^|;)\s*(do\b|select\b.*\binto\b)/is;

export function serveDatabase(): void {
  let opening: Promise<SqlEngine> | undefined;
  let play: (job: PlayJob) => Promise<PlayResult>;

  const open = async ({ setupSql, server, pglite }: OpenJob): Promise<OpenResult> => {
    opening = server
      ? import("./server.ts").then(({ openServer }) => openServer(server))
      : import("./pglite.ts").then(({ openPglite }) => openPglite(pglite as string, setupSql));
    const engine = await opening;
    await runSetup(engine.own, setupSql, server !== undefined);
    const [rows, player] = [new Rows(engine.own), new Player(engine, MAY_HOLD.test(setupSql))];
    play = async ({ base, log }) => {
      await rows.restore(base);
      const played = await player.play(log);
      const mayChange = log.some(
        (entry) => "statement" in entry && MAY_CHANGE_SCHEMA.test(masked(entry.statement.sql)),
      );
      if (mayChange && (await rows.hasSchemaChanged())) {
        throw new RmcError(
          "unsupported",
          "changes the schema, and rmc can put back only rows. Move that to the set-up SQL",
        );
      }
      return { ...played, committed: await rows.read() };
    };
    return rows.open();
  };

  process.on("message", async (job: OpenJob | PlayJob) => {
    const reply: JobReply<unknown> = await ("log" in job ? play(job) : open(job)).then(
      (result) => ({ result }),
      (error) => ({ code: error instanceof RmcError ? error.code : "postgres", message: messageOf(error) }),
    );
    if (process.connected) process.send?.(reply, () => {});
  });

  let ending: Promise<void> | undefined;
  const end = async (): Promise<void> => {
    ending ??= opening?.then(
      (engine) => engine.close(),
      () => {},
    );
    await ending?.catch((error) => console.error(`rmc could not drop its scratch database. ${messageOf(error)}`));
    process.exit(0);
  };
  // A statement that is cut off by the end rejects, and nobody is left to hear of it.
  process.on("unhandledRejection", () => {});
  for (const event of ["disconnect", "SIGINT", "SIGTERM", "SIGHUP"]) process.on(event, end);
}
