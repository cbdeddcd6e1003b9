# The service on a Ray cluster whose nodes have scibrief installed:
#
#   serve deploy serving/serve.yaml
#
# To swap a model, change its `model:` and deploy again. Deploying the old file rolls back.
http_options:
  host: 127.0.0.1  # 0.0.0.0 serves other machines. Serve reads this only when it first starts.
  port: 8000

applications:
  - name: scibrief
    route_prefix: /
    import_path: scibrief_serving.app:build
    args:
      # A mounted secret. SCIBRIEF_API_KEY in the nodes' environment does instead.
      api_key_file: /run/secrets/scibrief-api-key
      summarizers:
        - name: default
          model: default
          cpus: 1
          gpus: 0  # or a share of one, such as 0.25
          min_replicas: 1
          max_replicas: 8
          blurbs: {words: 30, sentences: 2, beams: 5}
      linkers:
        - name: default
          model: default
          cpus: 1
          min_replicas: 1
          max_replicas: 4
