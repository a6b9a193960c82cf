export type { HostAdvisorOptions, HostOptions } from "../host/options.ts";
export type { AdvisorReport } from "../host/record.ts";
export type { HostRequest } from "../host/request.ts";
export { ChatAdvisor, type ChatAdvisorInput } from "./chat-advisor.ts";
export { advisorReport } from "./metadata.ts";
