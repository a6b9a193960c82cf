export type { HostAdvisorOptions, HostOptions } from "../host/options.ts";
export type { AdvisorReport } from "../host/record.ts";
export type { HostRequest } from "../host/request.ts";
export { type AdvisorModelOptions, advisorModel, advisorReport } from "./advisor-model.ts";
export type { DeferredConsult } from "./consult-parts.ts";
export type { LanguageModel } from "./model-types.ts";
