export type { DoubtCode, FindingCode } from './kube/codes.js'
export type { Dialect, Taint, Toleration } from './kube/dialects/index.js'
export type { TolerationProblem, TolerationWarning } from './kube/dialects/validate.js'
export { InputError } from './kube/source.js'
export * from './library/capacity.js'
export * from './library/drain-order.js'
export type {
  CheckOptions,
  DiffOptions,
  FitOptions,
  NodePool,
  PlanOptions,
  ScenarioStep,
  SimulateOptions,
  SurviveOptions,
  WhyOptions,
} from './library/options.js'
export { check, diff, fit, plan, simulate, survive, why } from './library/questions.js'
export * from './library/replay.js'
export * from './library/shrink.js'
export {
  convertTolerations,
  deviceEvictionTime,
  parseTolerations,
  tolerates,
  tolerationWarnings,
  validateToleration,
} from './library/tolerations.js'
export { briefClusters, briefFit, briefSimulation, briefSurvive, briefWhy } from './questions/brief/brief.js'
export type { CheckResult, Finding } from './questions/check/findings.js'
export type { ClusterError, ClusterResult, ClustersResult } from './questions/clusters.js'
export type { Conversion, ConvertOptions } from './questions/convert.js'
export type { KindDeclaration, PodSetDeclaration } from './questions/declarations/declaration.js'
export { type BriefDiffResult, briefDiff } from './questions/diff/brief.js'
export type * from './questions/results/brief.js'
export type * from './questions/results.js'
