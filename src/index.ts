export { InputError } from './kube/source.js'
export type { ClusterOptions, PlanOptions, SimulateOptions, WhyOptions } from './library.js'
export { plan, simulate, why } from './library.js'
export type {
  CauseGroup,
  DrainResult,
  Fix,
  JsonPatchOperation,
  Note,
  Patch,
  PodAnswer,
  PodResult,
  Problem,
  ServingSample,
  SimulationResult,
  TimelineEvent,
  WhyResult,
  WorkloadResult,
} from './questions/results.js'
export type { ScenarioStep } from './simulation/scenario.js'
