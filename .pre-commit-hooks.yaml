# A change to any file can break a foreign key or a pipeline, so the hooks take no file names.
- id: gratum-check
  name: gratum check
  description: Check every data set of the suite in checks.toml. Name another file with args.
  entry: gratum check
  args: [-f, checks.toml]
  language: python
  pass_filenames: false
  always_run: true
- id: gratum-datapackage
  name: gratum check (data package)
  description: Check every resource of datapackage.json.
  entry: gratum check
  args: [-f, datapackage.json]
  language: python
  pass_filenames: false
  always_run: true
