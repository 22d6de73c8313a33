- id: argrepair-check
  name: argrepair check
  description: Lint tool files and settings, and run the calls files.
  entry: argrepair check --no-hints
  language: python
  # A change to one file can break another's calls, so the whole workspace is checked.
  pass_filenames: false
  files: \.json[5l]?$
