{{- /* The certificate and the configuration share a file, because they must share a CA that is made here. */}}
{{- if eq (include "jnlp-launcher.method" .) "webhook" }}
{{- $name := include "jnlp-launcher.webhookName" . }}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
{{- $certManager := dig "webhook" "certManager" false .Values.AsMap }}
{{- $caBundle := "" }}

{{- if $certManager }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
spec:
  secretName: {{ $name }}
  dnsNames: [{{ $host }}]
  duration: 87600h
  issuerRef: {name: {{ $name }}}
{{- else }}
{{- /* An upgrade keeps the certificate that is there. */}}
{{- $data := dig "data" dict (lookup "v1" "Secret" .Release.Namespace $name) }}
{{- if not (hasKey $data "ca.crt") }}
{{- $days := 3650 }}
{{- $ca := genCA "jnlp-webhook" $days }}
{{- $certificate := genSignedCert "jnlp-webhook" nil (list $host) $days $ca }}
{{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $certificate.Cert) "tls.key" (b64enc $certificate.Key) }}
{{- end }}
{{- $caBundle = get $data "ca.crt" }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
type: kubernetes.io/tls
data: {{ toJson $data }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ include "jnlp-launcher.clusterName" . }}.inject
  annotations:
    argocd.argoproj.io/sync-wave: "1" # after the webhook is ready
    {{- if $certManager }}
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
    {{- end }}
webhooks:
  - name: inject.jnlp-launcher.local
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore # a pod without the launcher is better than none
    timeoutSeconds: 2
    reinvocationPolicy: Never
    clientConfig:
      service: {name: {{ $name }}, namespace: {{ quote .Release.Namespace }}, path: /mutate}
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      {{- include "jnlp-launcher.rules" . | nindent 6 }}
    {{- include "jnlp-launcher.selectors" . | nindent 4 }}
    {{- if semverCompare ">=1.28.0-0" .Capabilities.KubeVersion.Version }}
    # The policy checks this too. Here it spares other pods the call.
    matchConditions:
      {{- include "jnlp-launcher.policy.hasAgent" . | nindent 6 }}
    {{- end }}
{{- end }}
