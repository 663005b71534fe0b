{{- range $namespace := include "jnlp-launcher.namespaces" . | fromJsonArray }}
{{- range without $.Values.serviceAccounts "default" }}
{{- $isFree := include "jnlp-launcher.isFree" (list $ (lookup "v1" "ServiceAccount" $namespace .)) }}
{{- if and (ne (toString $.Values.createServiceAccounts) "false") $isFree }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote . }}
  namespace: {{ quote $namespace }}
  annotations:
    # Without the account, no pod that names it could be created.
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}
{{- end }}
{{- if ne $.Values.permissions "none" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $.Release.Name }}-agents
  namespace: {{ quote $namespace }}
rules:
  {{- if eq $.Values.permissions "self-delete" }}
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  {{- else if eq $.Values.permissions "delete" }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  {{- end }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  {{- if include "jnlp-launcher.podsEndThemselves" $ }}
  # The marker. It grants nothing, and puts its holders under the policy.
  - apiGroups: [jnlp-launcher]
    resources: [pods]
    verbs: [own-only]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $.Release.Name }}-agents
  namespace: {{ quote $namespace }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $.Release.Name }}-agents
subjects:
  {{- range $.Values.serviceAccounts }}
  - kind: ServiceAccount
    name: {{ quote . }}
    namespace: {{ quote $namespace }}
  {{- end }}
{{- end }}
{{- end }}
