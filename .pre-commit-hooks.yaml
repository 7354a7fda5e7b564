- id: stowage-check
  name: stowage check
  description: Finds placement rules that the Kubernetes API server would refuse, and traps among those that it takes.
  language: node
  entry: stowage check
  # Whole folders and not just the changed files, since some warnings are about how objects fit together.
  # `check` leaves out the Helm templates and Kustomize patches in them, which may be all that a repository has.
  args: [-f, ., --allow-empty]
  # Otherwise pre-commit would hide the warnings of a check that passes, and what it left out.
  verbose: true
  pass_filenames: false
  types_or: [yaml, json]
