# A namespace whose pods can reach only the proxy, and a job that uses it.
apiVersion: v1
kind: Namespace
metadata:
  name: agents
  labels: {pod-security.kubernetes.io/enforce: restricted}  # A pod on the host's network would escape the policy.
---
# There is no rule for the cluster's DNS, which would pass a query, and the data in it, to any name server.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: only-the-proxy, namespace: agents}
spec:
  podSelector: {}
  policyTypes: [Egress, Ingress]  # Replies to a caller would be a way out.
  egress:
    - to:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: srt}}
          podSelector: {matchLabels: {app.kubernetes.io/name: srt-proxy}}
      ports: [{port: 3128}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: agent, namespace: agents}
automountServiceAccountToken: false
---
apiVersion: batch/v1
kind: Job
metadata: {name: example, namespace: agents}
spec:
  template:
    spec:
      serviceAccountName: agent
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          image: curlimages/curl
          command: [sh, -ec]
          args:
            - |
              export http_proxy="http://pod:$(cat /run/srt/token)@$PROXY_ADDRESS:3128"
              export https_proxy="$http_proxy"
              curl -fsSo /tmp/ca.pem http://ca.srt.internal/ca.pem
              curl -fsS --cacert /tmp/ca.pem https://example.com/
          envFrom: [{configMapRef: {name: srt-proxy}}]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: token, mountPath: /run/srt, readOnly: true}]
      volumes:
        - name: token
          projected:
            sources: [{serviceAccountToken: {path: token, audience: srt-proxy, expirationSeconds: 86400}}]
