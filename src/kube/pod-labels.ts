/** Matches the labels that Kubernetes' own controllers add to a template's. */
export const ADDED_BY_CONTROLLERS =
  /^(pod-template-(hash|generation)|controller-(revision-hash|uid)|job-name|(batch|apps|statefulset)\.kubernetes\.io\/.+)$/
