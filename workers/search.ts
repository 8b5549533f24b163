// Piscina passes `workerData` straight on, and taking it from there would load the pool's own code in every worker.
import { workerData } from "node:worker_threads";
import { jobHandler, type WorkerSetup } from "../src/host/pool/worker.ts";
import { catalog } from "../src/tools/catalog.ts";

export default jobHandler(workerData as WorkerSetup, catalog);
