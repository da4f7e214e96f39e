- id: modelrig-validate
  name: modelrig validate
  description: Checks the routes that a commit affects, through their own files, prompts, schemas or rig.yaml.
  entry: modelrig validate --staged
  language: node
  # pre-commit passes no deleted files, and skips a hook that gets no files. A deleted prompt breaks its route.
  always_run: true
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
