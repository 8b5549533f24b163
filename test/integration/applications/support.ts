import { applications, prepareProject } from "../../../bench/scenario/project.ts";

await prepareProject(applications);

/** They are installed only by now, so a test cannot import them itself. */
export const { rmc, postgres, pg } = await import("./packages.mjs");
