import { workerData } from "piscina";
import { type Assignment, jobHandler } from "../src/node/assignment.ts";

export default jobHandler(workerData as Assignment);
