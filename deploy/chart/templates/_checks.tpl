{{/* Which checks an install or an upgrade needs. check.yaml makes a Job of each. */}}

{{/*
The settings that only the launcher can judge, as a JSON object of texts.
The values below are valid for sure. They include each way to turn a feature off, and to lift a time limit.
*/}}
{{- define "jnlp-launcher.settingsToCheck" -}}
{{- $valid := list
  "((CONNECT|OUTAGE|REPLACE|RECONNECT|REFUSAL|START|DRAIN)_TIMEOUT|DELETE_DELAY|HOLD_ON_FAILURE)=([0-9]{1,4}[smh]?|[0-9]d)"
  "(HOOK|SHUTDOWN)_TIMEOUT=[1-9][0-9]{0,3}[smh]?"
  "(PREFLIGHT|FETCH_JAR|NEST_CGROUPS)=(true|false|off)"
  "MAX_RESTARTS=[0-9]{1,3}"
  "SELF_DELETE=(auto|always|never|false|off)"
  "KIND_CLEANUP=(now|after-hooks|false|off)"
  "LOG_FORMAT=(text|json)"
  "LOG_LEVEL=(debug|info|warn|error)"
  "[A-Z_]+="
}}
{{- $others := dict }}
{{- range $name, $value := .Values.settings }}
{{- $text := include "jnlp-launcher.text" $value }}
{{- if not (regexMatch (printf "^LAUNCHER_(%s)$" (join "|" $valid)) (print $name "=" $text)) }}
{{- $_ := set $others $name $text }}
{{- end }}
{{- end }}
{{- toJson $others }}
{{- end }}

{{/* The checks of the image, as a JSON list. The first one is alone in having to wait for a node. */}}
{{- define "jnlp-launcher.imageChecks" -}}
{{- $tooOld := include "jnlp-launcher.usesImageVolume" . | empty | ternary "image-too-old" "image-too-old-or-no-image-volumes" }}
{{- /* An image from before the link jnlp-init cannot run the commands that the policy writes. */}}
{{- list
  (dict "name" "cannot-schedule-or-pull-see-events" "command" (list "/jnlp-launcher" "version"))
  (dict "name" $tooOld "command" (list "/launcher/jnlp-init" "sidecar" "1s") "usesVolume" true)
  | toJson }}
{{- end }}

{{/* What the checks depend on, as the data of a ConfigMap. */}}
{{- define "jnlp-launcher.toCheck" -}}
{{- $image := list (include "jnlp-launcher.image" .) (include "jnlp-launcher.pullSecrets" .) (include "jnlp-launcher.imageChecks" .) }}
{{- dict "image" (toJson $image | sha256sum) "settings" (include "jnlp-launcher.settingsToCheck" .) | toJson }}
{{- end }}

{{/* The checks that must run now, as a JSON list. */}}
{{- define "jnlp-launcher.checks" -}}
{{- $checks := list }}
{{- if and (include "jnlp-launcher.injects" .) (ne (toString .Values.injection.checks) "false") }}
{{- $inUse := lookup "v1" "ConfigMap" .Release.Namespace (print .Release.Name "-checked") | dig "data" dict }}
{{- $imageIsNew := ne (get $inUse "image") (include "jnlp-launcher.toCheck" . | fromJson).image }}
{{- if $imageIsNew }}
{{- $checks = include "jnlp-launcher.imageChecks" . | fromJsonArray }}
{{- end }}

{{- /* To remove a setting needs no check. */}}
{{- $settings := include "jnlp-launcher.settingsToCheck" . | fromJson }}
{{- $checked := get $inUse "settings" | default "{}" | fromJson }}
{{- $unchecked := false }}
{{- range $name, $text := $settings }}
{{- $unchecked = or $unchecked $imageIsNew (ne $text (get $checked $name)) }}
{{- end }}
{{- if $unchecked }}
{{- $command := list "/jnlp-launcher" "check" "--settings" }}
{{- $checks = append $checks (dict "name" "settings-not-valid-see-log" "command" $command "settings" $settings) }}
{{- end }}
{{- end }}
{{- toJson $checks }}
{{- end }}
