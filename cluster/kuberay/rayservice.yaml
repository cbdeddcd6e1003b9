# The endpoints, at scibrief-serve-svc:8000. First:
#
#   kubectl create secret generic scibrief-api-key --from-literal=key="$(openssl rand -hex 32)"
#
# To swap a model, change its `model:` and apply this again.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: scibrief
spec:
  serveConfigV2: |
    http_options: {host: 0.0.0.0, port: 8000}
    applications:
      - name: scibrief
        route_prefix: /
        import_path: scibrief_serving.app:build
        args:
          summarizers:
            - {name: default, model: default, cpus: 1, gpus: 0.5, min_replicas: 1, max_replicas: 8, max_batch: 128, queue: 512}
          linkers:
            - {name: default, model: default, cpus: 1, min_replicas: 2, max_replicas: 8}
        deployments:
          - name: ingress
            autoscaling_config: {min_replicas: 2, max_replicas: 8, target_ongoing_requests: 128}
  rayClusterConfig:
    rayVersion: "2.61.0"
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    autoscalerOptions: {version: v2, idleTimeoutSeconds: 300}
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}  # no work beside the drivers and Ray itself
      template:
        spec:
          securityContext: &not-root {runAsNonRoot: true, runAsUser: 1000}
          containers:
            - name: head
              image: scibrief:cpu
              envFrom: &storage
                - secretRef: {name: scibrief-storage, optional: true}
              env: &api-key
                - name: SCIBRIEF_API_KEY
                  valueFrom:
                    secretKeyRef: {name: scibrief-api-key, key: key}
              resources:
                limits: {cpu: "4", memory: 16Gi}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            securityContext: *not-root
            containers:
              - name: worker
                image: scibrief:cpu
                envFrom: *storage
                env: *api-key
                resources:
                  limits: {cpu: "4", memory: 12Gi}
      - groupName: gpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 5  # one more than the replicas need, for a swap
        rayStartParams: {}
        template:
          spec:
            securityContext: *not-root
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: worker
                image: scibrief:cuda
                envFrom: *storage
                env: *api-key
                resources:
                  limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
