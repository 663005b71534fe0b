{{/* What the values say about injection. Each default stands here too, for helm upgrade --reuse-values. */}}

{{/* The version of the MutatingAdmissionPolicy API that the cluster serves, or nothing. */}}
{{- define "jnlp-launcher.policyVersion" -}}
{{- $has := .Capabilities.APIVersions }}
{{- if or ($has.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy") (semverCompare ">=1.36.0-0" .Capabilities.KubeVersion.Version) -}}
v1
{{- else if $has.Has "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy" -}}
v1beta1
{{- end }}
{{- end }}

{{/* "policy" or "webhook", or nothing if injection is off. */}}
{{- define "jnlp-launcher.method" -}}
{{- $method := .Values.injection.method | default "auto" }}
{{- if not .Values.injection.enabled }}
{{- else if ne $method "auto" }}
{{- $method }}
{{- else if include "jnlp-launcher.policyVersion" . -}}
policy
{{- else -}}
webhook
{{- end }}
{{- end }}

{{/* The percentage of the selected pods that is injected. In audit mode that is 0. */}}
{{- define "jnlp-launcher.percent" -}}
{{- if eq (.Values.injection.mode | default "enforce") "audit" -}}
0
{{- else -}}
{{ dig "percent" 100 .Values.injection | int }}
{{- end }}
{{- end }}

{{/* "true" if any pod gets the launcher. */}}
{{- define "jnlp-launcher.injects" -}}
{{ if and .Values.injection.enabled (ne (include "jnlp-launcher.percent" .) "0") }}true{{ end }}
{{- end }}

{{/* "true" if the binary comes from an image volume. */}}
{{- define "jnlp-launcher.usesImageVolume" -}}
{{ if eq (.Values.injection.delivery | default "init-container") "image-volume" }}true{{ end }}
{{- end }}

{{/* The patterns of the images that get JENKINS_JAVA_BIN, as a JSON list. */}}
{{- define "jnlp-launcher.images" -}}
{{- if kindIs "slice" .Values.injection.images -}}
{{ toJson .Values.injection.images }}
{{- else if .Values.injection.agentImages -}}
[]
{{- else -}}
["jenkins/inbound-agent"]
{{- end }}
{{- end }}

{{/* The architectures of the injector image, as a JSON list. */}}
{{- define "jnlp-launcher.architectures" -}}
{{ .Values.injection.architectures | default (list "amd64" "arm64") | toJson }}
{{- end }}

{{/* The hooks and the CA bundle, as a JSON object of paths and contents. */}}
{{- define "jnlp-launcher.files" -}}
{{- $files := dict }}
{{- range $kind, $scripts := .Values.hooks }}
{{- range $name, $script := $scripts }}
{{- $_ := set $files (printf "%s.d/%s" $kind $name) $script }}
{{- end }}
{{- end }}
{{- with .Values.caBundle }}
{{- $_ := set $files "ca.pem" . }}
{{- end }}
{{- toJson $files }}
{{- end }}

{{/* The name of the ConfigMap with those files. It changes with them, so that a pod keeps those that it was made with. */}}
{{- define "jnlp-launcher.filesName" -}}
{{ .Release.Name }}-files-{{ include "jnlp-launcher.files" . | sha256sum | trunc 8 }}
{{- end }}

{{/* Which requests are looked at. The policy and the webhook's configuration take the same fields. */}}
{{- define "jnlp-launcher.rules" -}}
- apiGroups: [""]
  apiVersions: [v1]
  operations: [CREATE]
  resources: [pods]
  scope: "*" # the default, which Argo CD would show as a difference
{{- end }}

{{- define "jnlp-launcher.selectors" -}}
{{- $selector := .Values.injection.podSelector | default dict -}}
namespaceSelector:
  matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: In, values: {{ include "jnlp-launcher.namespaces" . }}}
objectSelector:
  matchExpressions:
    - {key: jnlp-launcher/inject, operator: NotIn, values: ["false", "False", "FALSE", "no", "off", "0"]}
    {{- range $key, $value := $selector.matchLabels }}
    - {key: {{ quote $key }}, operator: In, values: [{{ include "jnlp-launcher.text" $value | quote }}]}
    {{- end }}
    {{- range $selector.matchExpressions }}
    - key: {{ quote .key }}
      operator: {{ .operator }}
      {{- with .values }}
      values:
        {{- range . }}
        - {{ include "jnlp-launcher.text" . | quote }}
        {{- end }}
      {{- end }}
    {{- end }}
{{- end }}
