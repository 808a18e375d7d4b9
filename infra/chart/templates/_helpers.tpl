{{- /* Written by "npm run generate". Do not edit. */}}
{{- define "clusterbus.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
{{- end }}

{{- /* The fields of a map, or nothing if it has none. */}}
{{- define "clusterbus.fields" }}
{{- with . }}{{ toYaml . }}{{ end }}
{{- end }}

{{- /* Takes (list NAME VALUE). Gives that field, or nothing if the value is empty. */}}
{{- define "clusterbus.field" }}
{{- if last . }}{{ toYaml (dict (first .) (last .)) }}{{ end }}
{{- end }}

{{- /* Takes (list $ WORKLOAD). A value that the workload has replaces the one for all pods. */}}
{{- define "clusterbus.placement" }}
{{- $fields := dict }}
{{- range $name := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
{{- with get (ternary (last $) (first $).Values (hasKey (last $) $name)) $name }}{{ $_ := set $fields $name . }}{{ end }}
{{- end }}
{{- include "clusterbus.fields" $fields }}
{{- end }}

{{- /* Takes (list $ NAME VALUE). Gives that variable, unless the value "env" sets it. */}}
{{- define "clusterbus.default" }}
{{- if not (hasKey ((first .).Values.env | default dict) (index . 1)) }}
{{- toYaml (list (dict "name" (index . 1) "value" (last .))) }}
{{- end }}
{{- end }}

{{- /* The variables of the value "env". "$" is escaped, because Kubernetes expands "$(NAME)". */}}
{{- define "clusterbus.env" }}
{{- range $name, $value := .Values.env }}
- name: {{ quote $name }}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | replace "$" "$$" | toJson }}
{{- end }}
{{- end }}
