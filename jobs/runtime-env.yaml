# Runs scibrief on a cluster that has its dependencies but not scibrief itself. From the checkout's root:
#
#   ray job submit --runtime-env jobs/runtime-env.yaml -- \
#       python -m scibrief_jobs summarize s3://bucket/catalogue -o s3://bucket/blurbs
working_dir: .
# Only the code, the configs and the examples are sent, whatever else lies in the checkout.
excludes:
  - /??*  # and not /*, which Ray would match against the root itself, "."
  - /[!.]
  - "!/pipelines"
  - "!/pipelines/**"
  - "!/jobs"
  - "!/jobs/**"
  - "!/serving"
  - "!/serving/**"
  - "!/configs"
  - "!/configs/**"
  - "!/docs"
  - "!/docs/examples"
  - "!/docs/examples/**"
  - "!/pyproject.toml"
  - "*.pyc"
env_vars:
  PYTHONPATH: pipelines:jobs:serving
