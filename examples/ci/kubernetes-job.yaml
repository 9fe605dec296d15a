# Eight shards of one seed, which fail where a release candidate does worse than the last release.
# The image must hold streamcheck and both builds, and the claim must be ReadWriteMany.
# Afterwards, wherever the volume is mounted: streamcheck merge /reports/shard-* --out /reports/merged
apiVersion: batch/v1
kind: Job
metadata:
  name: streamcheck
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  # A regression ends a shard with status 1. That is a result, so it is not retried and stops no other shard.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: streamcheck
          image: your-server-with-streamcheck
          command: [sh, -c]
          args:
            - >-
              streamcheck check --spawn /new/redis-server --base /old/redis-server --seed 1 --time 30m --jobs 2
              --shard "$JOB_COMPLETION_INDEX/8" --out "/reports/shard-$JOB_COMPLETION_INDEX"
          resources:
            requests: {cpu: "2", memory: 512Mi}
          volumeMounts:
            - {name: reports, mountPath: /reports}
      volumes:
        - name: reports
          persistentVolumeClaim: {claimName: streamcheck-reports}
