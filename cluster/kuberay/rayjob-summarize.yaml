# Writes the blurbs of a back-catalogue on up to eight GPUs. Next month, it writes only the new ones.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: scibrief-summarize
spec:
  entrypoint: >-
    scibrief summarize s3://my-bucket/catalogue -o s3://my-bucket/toc --update --workers 8
  backoffLimit: 2  # the same command resumes, so a new cluster goes on where a lost one stopped
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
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
      - groupName: gpu
        replicas: 1
        minReplicas: 1  # the job sees this one, and so asks for more of its kind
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
                  limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
