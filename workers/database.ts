import { serveDatabase } from "../src/tools/postgres/engine/serve.ts";

serveDatabase();
