# Three nodes on one database. Set the image and LEAF_DB_URL, and make the secret "leafd".
apiVersion: v1
kind: Service
metadata: {name: leafd}
spec:
  selector: {app: leafd}
  ports: [{name: http, port: 8080}]
---
apiVersion: v1
kind: Service
metadata: {name: leafd-nodes}
spec:
  clusterIP: None
  selector: {app: leafd}
  ports: [{name: http, port: 8080}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: leafd}
spec:
  serviceName: leafd-nodes
  replicas: 3
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: leafd}}
  template:
    metadata: {labels: {app: leafd}}
    spec:
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, fsGroup: 999}
      containers:
        - name: leafd
          image: leafd:1.1.0
          ports: [{name: http, containerPort: 8080}]
          env:
            - {name: LEAF_DB_URL, value: "mysql://leaf@mysql:3306/leaf"}
            - name: LEAF_DB_PASSWORD
              valueFrom: {secretKeyRef: {name: leafd, key: db-password}}
            - {name: LEAF_DRAIN, value: 10s}
            - {name: LEAF_LOG_FORMAT, value: json}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 2}
          livenessProbe: {httpGet: {path: /healthz, port: http}, initialDelaySeconds: 10}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: data, mountPath: /var/lib/leafd}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
