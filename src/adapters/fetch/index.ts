export type { HostAdvisorOptions, HostOptions } from "../host/options.ts";
export type { HostRequest } from "../host/request.ts";
export { type AdvisorFetchOptions, createAdvisorFetch } from "./advisor-fetch.ts";
