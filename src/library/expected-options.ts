import { ALLOWABLE_CODES, STRICTER_CODES } from '../kube/codes.js'
import { isRecord } from '../kube/collections.js'
import { ADMISSION_PLUGINS } from '../simulation/settings.js'
import {
  date,
  type Expectations,
  expecting,
  flag,
  listOf,
  object,
  objects,
  oneOf,
  optional,
  seconds,
  text,
  wholeFrom,
} from './expectations.js'
import type * as options from './options.js'

const VERDICT: Expectations<options.VerdictOptions> = {
  allow: optional(listOf(oneOf(ALLOWABLE_CODES))),
  failOn: optional(listOf(oneOf(STRICTER_CODES))),
  snapshotKey: optional(text),
}

const CLUSTER: Expectations<options.ClusterOptions> = {
  ...VERDICT,
  createNamespace: optional(flag),
  cluster: objects,
  changes: optional(objects),
  namespace: optional(text),
  schedulerConfig: optional(object),
  admission: optional(listOf(oneOf(ADMISSION_PLUGINS))),
}

const TIME: Expectations<options.TimeOptions> = {
  ...CLUSTER,
  startup: optional(seconds),
  seed: optional(wholeFrom(0)),
  now: optional(date),
  deleteDeadNodesAfter: optional(seconds),
  nodePools: optional(listOf(object)),
}

const RUN: Expectations<options.RunOptions> = { ...TIME, trials: optional(wholeFrom(1)), fixes: optional(flag) }

export const PLAN: Expectations<options.PlanOptions> = { ...RUN, changes: objects }

export const SIMULATE: Expectations<options.SimulateOptions> = { ...RUN, steps: listOf(object) }

export const WHY: Expectations<options.WhyOptions> = {
  ...CLUSTER,
  names: optional(listOf(text)),
  fixes: optional(flag),
}

export const SURVIVE: Expectations<options.SurviveOptions> = {
  ...TIME,
  each: text,
  by: optional(oneOf(['fail', 'drain'])),
}

export const FIT: Expectations<options.FitOptions> = {
  ...CLUSTER,
  max: optional(wholeFrom(1)),
  addNode: optional(expecting('a Node or the name of one', (value) => isRecord(value) || text.accepts(value))),
}

export const CHECK: Expectations<options.CheckOptions> = {
  ...VERDICT,
  changes: objects,
  cluster: optional(objects),
  namespace: optional(text),
  disable: optional(listOf(text)),
}
