# The proxy: two replicas that know a pod by its service account's token. docs/appliance.md has the steps.
apiVersion: v1
kind: Namespace
metadata:
  name: srt
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: srt-proxy, namespace: srt}
data:
  proxy.yaml: |
    listeners: [{name: pods, address: ":3128"}]
    limits: {drainDelayMs: 10000, drainTimeoutMs: 30000}
    network:
      tlsTerminate: {caCertPath: /etc/srt/tls.crt, caKeyPath: /etc/srt/tls.key}
    workloads:
      - name: agents
        match:
          token:
            jwksPath: jwks.json
            issuer: https://kubernetes.default.svc.cluster.local
            audience: srt-proxy
            claims: {sub: "system:serviceaccount:agents:*"}
        network:
          allowedDomains: ["github.com:443", "example.com:443"]
---
# The steps fill these two in. They are here without data, so that applying this file again leaves the data alone.
apiVersion: v1
kind: ConfigMap
metadata: {name: srt-proxy-jwks, namespace: srt}
---
apiVersion: v1
kind: Secret
metadata: {name: srt-proxy-ca, namespace: srt}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: srt-proxy, namespace: srt}
spec:
  replicas: 2
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  selector: {matchLabels: {app.kubernetes.io/name: srt-proxy}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: srt-proxy}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9128"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45  # Longer than drainDelayMs and drainTimeoutMs together.
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app.kubernetes.io/name: srt-proxy}}
      containers:
        - name: proxy
          image: srt-proxy:2.0  # Where you pushed it.
          args: [--settings, /etc/srt/proxy.yaml, --watch, --metrics-listen, ":9128", --audit-log, "-"]
          ports:
            - {name: proxy, containerPort: 3128}
            - {name: metrics, containerPort: 9128}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 2}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}}
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: settings, mountPath: /etc/srt, readOnly: true}]
      volumes:
        - name: settings
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: srt-proxy}
              - configMap: {name: srt-proxy-jwks}
              - secret: {name: srt-proxy-ca}
---
apiVersion: v1
kind: Service
metadata: {name: srt-proxy, namespace: srt}
spec:
  selector: {app.kubernetes.io/name: srt-proxy}
  ports: [{name: proxy, port: 3128, targetPort: proxy}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: srt-proxy, namespace: srt}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/name: srt-proxy}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: srt-proxy, namespace: srt}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: srt-proxy}}
  policyTypes: [Ingress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: agents}}}]
      ports: [{port: 3128}]
    - from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
      ports: [{port: 9128}]
