# A standing cluster for `ray job submit`. Idle, it is only its head.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: scibrief
spec:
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
            resources:
              limits: {cpu: "4", memory: 16Gi}
  workerGroupSpecs:
    - groupName: cpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 16
      rayStartParams: {}
      template:
        spec:
          securityContext: *not-root
          containers:
            - name: worker
              image: scibrief:cpu
              envFrom: *storage
              resources:
                limits: {cpu: "8", memory: 24Gi}
    - groupName: gpu
      replicas: 0
      minReplicas: 0  # summarize and link use GPUs only if one is up when they start
      maxReplicas: 8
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
              resources:
                limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
