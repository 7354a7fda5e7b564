/** Where the user wrote an object. Absent for one that only the cluster has. */
export interface Location {
  file?: string
  line?: number
  /** The chart file that Helm rendered it from, or its Kustomize directory. */
  template?: string
}
