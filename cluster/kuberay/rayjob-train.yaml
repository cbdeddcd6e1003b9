# Trains BART-large on eight GPUs, in two pods, and then gives them back.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: scibrief-train
spec:
  entrypoint: >-
    scibrief train bart-large -o s3://my-bucket/runs/bart-large
    --set data.0.inputs=s3://my-bucket/blurbs
  backoffLimit: 2  # the same command resumes, so a new cluster goes on where a lost one stopped
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions: {mode: token}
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
        replicas: 2
        minReplicas: 2
        maxReplicas: 2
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
                  limits: {cpu: "32", memory: 192Gi, nvidia.com/gpu: "4"}
