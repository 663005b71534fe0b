{{- if eq (include "jnlp-launcher.method" .) "webhook" }}
{{- $name := include "jnlp-launcher.webhookName" . }}
{{- $namespace := include "jnlp-launcher.webhookNamespace" . }}
{{- $certManager := dig "webhook" "certManager" false .Values.AsMap }}

{{- if $certManager }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
spec:
  secretName: {{ $name }}
  dnsNames: [{{ $name }}.{{ $namespace }}.svc]
  duration: 87600h
  issuerRef: {name: {{ $name }}}
{{- end }}
---
{{- /* The webhook's pods fill in the caBundle, or cert-manager does. */}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ include "jnlp-launcher.webhookClusterName" . }}
  annotations:
    argocd.argoproj.io/sync-wave: "1" # after the webhook is ready
    admissions.enforcer/disabled: "true" # or AKS changes the selector, and the next upgrade conflicts with that
    {{- if $certManager }}
    cert-manager.io/inject-ca-from: {{ $namespace }}/{{ $name }}
    {{- end }}
webhooks:
  - name: inject.jnlp-launcher.local
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore # a pod without the launcher is better than none
    matchPolicy: Equivalent
    timeoutSeconds: 2
    reinvocationPolicy: Never
    clientConfig:
      service: {name: {{ $name }}, namespace: {{ quote $namespace }}, path: /mutate, port: 443}
    rules:
      {{- include "jnlp-launcher.rules" . | nindent 6 }}
    {{- include "jnlp-launcher.selectors" . | nindent 4 }}
    {{- if semverCompare ">=1.28.0-0" .Capabilities.KubeVersion.Version }}
    # The policy checks this too. Here it spares other pods the call.
    matchConditions:
      {{- include "jnlp-launcher.policy.hasAgent" . | nindent 6 }}
    {{- end }}
{{- end }}
