{{- /* Written by "npm run generate". Do not edit. */}}
{{- if ne .Release.Namespace "clusterbus-system" }}
{{- fail "clusterbus runs only in the namespace clusterbus-system: add --namespace clusterbus-system" }}
{{- end }}
{{- if and .Values.keda .Values.knative }}
{{- fail "keda cannot be used with knative, which scales the functions itself" }}
{{- end }}
{{- if and .Values.keda .Values.bus.url }}
{{- fail "keda cannot be used with bus.url: it reads the bus that the chart installs" }}
{{- end }}
{{- if and .Values.propagate (not (has "fan-out" .Values.functions)) }}
{{- fail "propagate needs fan-out: add it to functions" }}
{{- end }}
{{- if and (or .Values.keda .Values.knative) (index .Values.workloads "broker").replicas }}
{{- fail "remove workloads.broker.replicas: with keda or knative, an autoscaler sets the number" }}
{{- end }}
{{- if and (or .Values.keda .Values.knative) (index .Values.workloads "bundles").replicas }}
{{- fail "remove workloads.bundles.replicas: with keda or knative, an autoscaler sets the number" }}
{{- end }}
{{- if and (or .Values.keda .Values.knative) (index .Values.workloads "capi-import").replicas }}
{{- fail "remove workloads.capi-import.replicas: with keda or knative, an autoscaler sets the number" }}
{{- end }}
{{- if and (or .Values.keda .Values.knative) (index .Values.workloads "control-plane").replicas }}
{{- fail "remove workloads.control-plane.replicas: with keda or knative, an autoscaler sets the number" }}
{{- end }}
{{- if and (or .Values.keda .Values.knative) (index .Values.workloads "fan-out").replicas }}
{{- fail "remove workloads.fan-out.replicas: with keda or knative, an autoscaler sets the number" }}
{{- end }}
{{- if and (or .Values.keda .Values.knative) (index .Values.workloads "owner-references").replicas }}
{{- fail "remove workloads.owner-references.replicas: with keda or knative, an autoscaler sets the number" }}
{{- end }}
{{- if and (or .Values.keda .Values.knative) (index .Values.workloads "provision").replicas }}
{{- fail "remove workloads.provision.replicas: with keda or knative, an autoscaler sets the number" }}
{{- end }}
