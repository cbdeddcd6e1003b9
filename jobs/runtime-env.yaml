# Runs scibrief on a cluster that has its dependencies but not scibrief itself. From the checkout's root:
#
#   ray job submit --runtime-env jobs/runtime-env.yaml -- \
#       python -m scibrief_jobs summarize s3://bucket/catalogue -o s3://bucket/blurbs
py_modules:
  - pipelines/scibrief
  - jobs/scibrief_jobs
