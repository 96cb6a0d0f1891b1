# Measures Gloo and collscope's algorithms on four pods. It needs neither MPI nor PyTorch.
#
#   kubectl create secret generic collscope --from-literal=key="$(openssl rand -hex 16)"
#   kubectl apply -f indexed-job.yaml
#
# Name your own image, which has collscope on its PATH, and your own volume claim.
apiVersion: v1
kind: Service
metadata:
  name: collscope
spec:
  # This gives each pod a name, and the first is collscope-0.collscope.
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    job-name: collscope
---
apiVersion: batch/v1
kind: Job
metadata:
  name: collscope
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # When one pod is lost all end, and the new ones finish the run.
  backoffLimit: 12
  podFailurePolicy:
    rules:
      # A failed case, or bad input, would only come again.
      - action: FailJob
        onExitCodes: {operator: In, values: [1, 2]}
  template:
    spec:
      subdomain: collscope
      restartPolicy: Never
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {job-name: collscope}
      containers:
        - name: collscope
          image: your-image
          command: [collscope, run, --resume, --out, /results/survey]
          args: [--nodes, "2,4", --ranks-per-node, "2", --sizes, "8:16MiB:x8"]
          env:
            - name: RANK
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            - {name: WORLD_SIZE, value: "4"}
            - {name: MASTER_ADDR, value: collscope-0.collscope}
            - {name: MASTER_PORT, value: "29500"}
            - name: COLLSCOPE_JOB_KEY
              valueFrom:
                secretKeyRef: {name: collscope, key: key}
          resources:
            # Gloo has a thread beside each rank.
            limits: {cpu: "4", memory: 4Gi}
          volumeMounts:
            # Only the first pod uses this. A Job gives all its pods the same volumes.
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: your-shared-volume}
