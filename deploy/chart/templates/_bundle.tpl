{{/*
Fails unless a PEM bundle holds whole certificates and nothing else.
Every build can read the bundle, and a damaged certificate would stop every agent. No message quotes the bundle.
*/}}
{{- define "jnlp-launcher.checkBundle" -}}
{{- if contains "PRIVATE KEY" . }}
{{- fail "caBundle holds a private key, which every build could read. Give only the certificates." }}
{{- end }}
{{- $begin := "-----BEGIN CERTIFICATE-----" }}
{{- $end := "-----END CERTIFICATE-----" }}
{{- $parts := replace "\ufeff" "" . | splitList $begin }}
{{- if not (rest $parts) }}
{{- fail "caBundle holds no PEM certificate. Give the file's content, not its path or base64: --set-file caBundle=ca.pem" }}
{{- end }}
{{- $between := list (first $parts) }}
{{- range $i, $text := rest $parts }}
{{- $der := splitList $end $text | first | nospace | b64dec }}
{{- /* A certificate starts with its own length, in one byte or in two. A sequence follows, where a key has a number. */}}
{{- $starts := list (printf "3081%02x30" (sub (len $der) 3)) (printf "3082%04x30" (sub (len $der) 4)) }}
{{- $start := printf "%x" $der | regexFind "^(3081..|3082....)30" }}
{{- if not (and (contains $end $text) (has $start $starts)) }}
{{- fail (printf "certificate %d of caBundle is damaged or cut off" (add1 $i)) }}
{{- end }}
{{- $between = append $between (splitList $end $text | rest | join $end) }}
{{- end }}
{{- range $i, $text := $between }}
{{- /* OpenSSL writes a certificate's names above it. */}}
{{- if regexReplaceAll "(?m)^[ \\t]*(#|subject=|issuer=).*" $text "" | trim }}
{{- $where := eq $i 0 | ternary "before its first certificate" (printf "after certificate %d" $i) }}
{{- fail (printf "caBundle holds something else %s, which every build could read. Keep only the certificates: sed -n '/BEGIN CERTIFICATE-/,/END CERTIFICATE-/p' ca.pem" $where) }}
{{- end }}
{{- end }}
{{- end }}
