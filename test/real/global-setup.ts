import { findProgram } from './processes.js'

const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-scheduler', 'kube-controller-manager', 'kubectl']

/** Says once what is missing. After a throw from here, vitest would claim to have found no tests. */
export function setup(): void {
  try {
    PROGRAMS.forEach(findProgram)
  } catch (error) {
    console.error((error as Error).message)
    process.exit(1)
  }
}
