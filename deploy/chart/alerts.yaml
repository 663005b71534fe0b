# Prometheus rules. docs/how-to/alerts.md says what to do for each.
# To use this file without the chart, put your agents' namespaces in place of "jenkins-agents".
groups:
  - name: jnlp-launcher
    rules:
      # Jenkins soon replaces a pod that cannot pull, so this looks back and counts by namespace.
      # With an image volume there is no init container, and the agent's container waits in its place.
      - alert: JnlpLauncherCannotPullInjector
        expr: |
          count by (cluster, namespace) (
            count by (cluster, namespace, pod) (
              max_over_time(kube_pod_init_container_status_waiting_reason{namespace=~"jenkins-agents", container=~"jnlp-launcher(-[0-9])?", reason=~"ErrImagePull|ImagePullBackOff|InvalidImageName"}[3m]) == 1
              or (
                max_over_time(kube_pod_container_status_waiting_reason{namespace=~"jenkins-agents", container="jnlp", reason=~"ErrImagePull|ImagePullBackOff|InvalidImageName"}[3m]) == 1
                and on (cluster, namespace, pod) max_over_time(kube_pod_labels{label_jnlp_launcher_status="injected"}[3m])
                unless on (cluster, namespace, pod) max_over_time(kube_pod_init_container_info{container=~"jnlp-launcher(-[0-9])?"}[3m])
              )
            )
          )
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Agent pods cannot pull the injector image, so their builds do not start.
          description: "{{ $value }} pods in {{ $labels.namespace }} have failed to pull. Repair the registry, or set injection.mode=audit."

      # Windows pods have no label either, hence the share.
      - alert: JnlpLauncherPodsHaveNoLabel
        expr: |
          count by (cluster, namespace) (
            count by (cluster, namespace, pod) (max_over_time(kube_pod_container_info{namespace=~"jenkins-agents", container="jnlp"}[15m]))
            and on (cluster, namespace, pod) max_over_time(kube_pod_created[15m]) > time() - 900
            unless on (cluster, namespace, pod) max_over_time(kube_pod_labels{label_jnlp_launcher_status!=""}[15m])
            unless on (cluster, namespace, pod) max_over_time(kube_pod_labels{label_jnlp_launcher_inject=~"false|False|FALSE|no|off|0"}[15m])
          ) >= 3
          > 0.5 * count by (cluster, namespace) (
            count by (cluster, namespace, pod) (max_over_time(kube_pod_container_info{namespace=~"jenkins-agents", container="jnlp"}[15m]))
            and on (cluster, namespace, pod) max_over_time(kube_pod_created[15m]) > time() - 900
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Most new agent pods have no label jnlp-launcher/status, so they run without the launcher.
          description: "{{ $value }} pods in {{ $labels.namespace }} in 15 minutes. Run helm test, and check that kube-state-metrics exports the label."

      # A rollout of the webhook may let some pods pass, so one burst is no alert.
      - alert: JnlpLauncherWebhookFailing
        expr: |
          sum by (cluster) (
            increase(apiserver_admission_webhook_fail_open_count{name="inject.jnlp-launcher.local"}[5m])
          ) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The API server gets no answer from the webhook, and admits agent pods without the launcher.
          description: Look at the webhook's pods and their logs, and run helm test.

      - alert: JnlpLauncherPolicyFailing
        expr: |
          sum by (cluster, policy) (
            increase(apiserver_mutating_admission_policy_check_total{policy=~".*jnlp-launcher.*[.]inject", error_type!="no_error"}[5m])
          ) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The injection policy fails, and the API server admits agent pods without the launcher.
          description: "The policy is {{ $labels.policy }}. Look for pods with the label jnlp-launcher/status=skipped."

      # A failed pod is gone before a scrape, so a policy of the chart counts the launchers' Events.
      # Pods that may post none stay until Jenkins deletes them.
      # A counter is exported from its first count on, and increase() cannot see that step. So a new one counts whole.
      - alert: JnlpLauncherManyAgentsFailing
        expr: |
          sum by (cluster) (
            apiserver_validating_admission_policy_check_total{policy=~".*jnlp-launcher.*[.]count-failures", enforcement_action="audit"}
              unless apiserver_validating_admission_policy_check_total offset 15m
              and on (job, instance) up offset 15m == 1
            or increase(apiserver_validating_admission_policy_check_total{policy=~".*jnlp-launcher.*[.]count-failures", enforcement_action="audit"}[15m])
          ) >= 10
          or count by (cluster) (
            count by (cluster, namespace, pod) (
              max_over_time(kube_pod_container_status_terminated_reason{namespace=~"jenkins-agents", container="jnlp", reason=~"Error|OOMKilled"}[15m]) == 1
              unless on (cluster, namespace, pod) max_over_time(kube_pod_deletion_timestamp[15m])
              unless kube_pod_container_status_terminated_reason offset 15m
            )
          ) >= 10
        labels:
          severity: critical
        annotations:
          summary: Many agents fail, so their builds are late or aborted.
          description: '{{ $value | printf "%.0f" }} failures in 15 minutes. See kubectl get events -A --field-selector source=jnlp-launcher,type=Warning.'
