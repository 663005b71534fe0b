# Cases for "promtool test rules". Each asks which alerts fire, so that no other may.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: Jenkins keeps replacing pods that cannot pull the injector
    interval: 1m
    input_series:
      - series: 'kube_pod_init_container_status_waiting_reason{namespace="jenkins-agents", pod="a", container="jnlp-launcher", reason="ImagePullBackOff"}'
        values: 1 1 stale
      - series: 'kube_pod_init_container_status_waiting_reason{namespace="jenkins-agents", pod="b", container="jnlp-launcher", reason="ErrImagePull"}'
        values: _x3 1 1 stale
      - series: 'kube_pod_init_container_status_waiting_reason{namespace="jenkins-agents", pod="c", container="jnlp-launcher", reason="ImagePullBackOff"}'
        values: _x6 1 1 stale
    promql_expr_test:
      - eval_time: 4m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="JnlpLauncherCannotPullInjector"}', value: 1}]
      - eval_time: 15m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: one failed pull, and a team's own images
    interval: 1m
    input_series:
      - series: 'kube_pod_init_container_status_waiting_reason{namespace="jenkins-agents", pod="a", container="jnlp-launcher", reason="ImagePullBackOff"}'
        values: 1 stale
      - series: 'kube_pod_init_container_status_waiting_reason{namespace="jenkins-agents", pod="b", container="checkout", reason="ImagePullBackOff"}'
        values: 1x20
      - series: 'kube_pod_container_status_waiting_reason{namespace="jenkins-agents", pod="c", container="jnlp", reason="ImagePullBackOff"}'
        values: 1x20
      - series: 'kube_pod_labels{namespace="jenkins-agents", pod="c", label_jnlp_launcher_status="injected"}'
        values: 1x40
      - series: 'kube_pod_init_container_info{namespace="jenkins-agents", pod="c", container="jnlp-launcher"}'
        values: 1x20
      - series: 'kube_pod_init_container_status_waiting_reason{namespace="jenkins-agents", pod="d", container="jnlp-launcher", reason="PodInitializing"}'
        values: 1x20
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 15m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: an image volume cannot be pulled
    interval: 1m
    input_series:
      - series: 'kube_pod_container_status_waiting_reason{namespace="jenkins-agents", pod="a", container="jnlp", reason="ImagePullBackOff"}'
        values: 1x20
      - series: 'kube_pod_labels{namespace="jenkins-agents", pod="a", label_jnlp_launcher_status="injected"}'
        values: 1x40
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="JnlpLauncherCannotPullInjector"}', value: 1}]

  - name: most new pods have no label
    interval: 1m
    input_series:
      - series: 'kube_pod_container_info{namespace="jenkins-agents", pod="a", container="jnlp"}'
        values: 1x40
      - series: 'kube_pod_created{namespace="jenkins-agents", pod="a"}'
        values: 60x40
      - series: 'kube_pod_container_info{namespace="jenkins-agents", pod="b", container="jnlp"}'
        values: 1x40
      - series: 'kube_pod_created{namespace="jenkins-agents", pod="b"}'
        values: 60x40
      - series: 'kube_pod_container_info{namespace="jenkins-agents", pod="c", container="jnlp"}'
        values: 1x40
      - series: 'kube_pod_created{namespace="jenkins-agents", pod="c"}'
        values: 60x40
      - series: 'kube_pod_container_info{namespace="jenkins-agents", pod="d", container="jnlp"}'
        values: 1x40
      - series: 'kube_pod_created{namespace="jenkins-agents", pod="d"}'
        values: 60x40
      - series: 'kube_pod_labels{namespace="jenkins-agents", pod="d", label_jnlp_launcher_status="injected"}'
        values: 1x40
    promql_expr_test:
      - eval_time: 4m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="JnlpLauncherPodsHaveNoLabel"}', value: 1}]
      - eval_time: 17m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: half of the pods have a label or have opted out
    interval: 1m
    input_series:
      - series: 'kube_pod_container_info{namespace="jenkins-agents", pod="a", container="jnlp"}'
        values: 1x40
      - series: 'kube_pod_created{namespace="jenkins-agents", pod="a"}'
        values: 60x40
      - series: 'kube_pod_container_info{namespace="jenkins-agents", pod="b", container="jnlp"}'
        values: 1x40
      - series: 'kube_pod_created{namespace="jenkins-agents", pod="b"}'
        values: 60x40
      - series: 'kube_pod_container_info{namespace="jenkins-agents", pod="c", container="jnlp"}'
        values: 1x40
      - series: 'kube_pod_created{namespace="jenkins-agents", pod="c"}'
        values: 60x40
      - series: 'kube_pod_container_info{namespace="jenkins-agents", pod="d", container="jnlp"}'
        values: 1x40
      - series: 'kube_pod_created{namespace="jenkins-agents", pod="d"}'
        values: 60x40
      - series: 'kube_pod_labels{namespace="jenkins-agents", pod="d", label_jnlp_launcher_status="injected"}'
        values: 1x40
      - series: 'kube_pod_container_info{namespace="jenkins-agents", pod="e", container="jnlp"}'
        values: 1x40
      - series: 'kube_pod_created{namespace="jenkins-agents", pod="e"}'
        values: 60x40
      - series: 'kube_pod_labels{namespace="jenkins-agents", pod="e", label_jnlp_launcher_status="skipped"}'
        values: 1x40
      - series: 'kube_pod_container_info{namespace="jenkins-agents", pod="f", container="jnlp"}'
        values: 1x40
      - series: 'kube_pod_created{namespace="jenkins-agents", pod="f"}'
        values: 60x40
      - series: 'kube_pod_labels{namespace="jenkins-agents", pod="f", label_jnlp_launcher_inject="false"}'
        values: 1x40
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: two pods have no label
    interval: 1m
    input_series:
      - series: 'kube_pod_container_info{namespace="jenkins-agents", pod="a", container="jnlp"}'
        values: 1x40
      - series: 'kube_pod_created{namespace="jenkins-agents", pod="a"}'
        values: 60x40
      - series: 'kube_pod_container_info{namespace="jenkins-agents", pod="b", container="jnlp"}'
        values: 1x40
      - series: 'kube_pod_created{namespace="jenkins-agents", pod="b"}'
        values: 60x40
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: the webhook stays away
    interval: 1m
    input_series:
      - series: 'apiserver_admission_webhook_fail_open_count{job="apiserver", instance="a", name="inject.jnlp-launcher.local", type="admit"}'
        values: 1+1x20 21x20
    promql_expr_test:
      - eval_time: 9m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 12m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="JnlpLauncherWebhookFailing"}', value: 1}]
      - eval_time: 30m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: a rollout of the webhook, and another webhook
    interval: 1m
    input_series:
      - series: 'apiserver_admission_webhook_fail_open_count{job="apiserver", instance="a", name="inject.jnlp-launcher.local", type="admit"}'
        values: 1 40x30
      - series: 'apiserver_admission_webhook_fail_open_count{job="apiserver", instance="a", name="other.example.com", type="admit"}'
        values: 1+1x30
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 12m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: the policy keeps failing
    interval: 1m
    input_series:
      - series: 'apiserver_mutating_admission_policy_check_total{job="apiserver", instance="a", policy="jnlp-launcher.jenkins-agents.inject", error_type="out_of_budget"}'
        values: 1+1x20 21x20
    promql_expr_test:
      - eval_time: 9m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 12m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="JnlpLauncherPolicyFailing"}', value: 1}]
      - eval_time: 30m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: the policy works, and another fails
    interval: 1m
    input_series:
      - series: 'apiserver_mutating_admission_policy_check_total{job="apiserver", instance="a", policy="jnlp-launcher.jenkins-agents.inject", error_type="no_error"}'
        values: 1+1x20
      - series: 'apiserver_mutating_admission_policy_check_total{job="apiserver", instance="a", policy="other", error_type="invalid_error"}'
        values: 1+1x20
    promql_expr_test:
      - eval_time: 12m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: failures add up
    interval: 1m
    input_series:
      - series: 'up{job="apiserver", instance="a"}'
        values: 1x60
      - series: 'apiserver_validating_admission_policy_check_total{job="apiserver", instance="a", policy="jnlp-launcher.jenkins-agents.count-failures", enforcement_action="audit"}'
        values: 100x20 101+1x15 116x30
    promql_expr_test:
      - eval_time: 5m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 25m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 32m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="JnlpLauncherManyAgentsFailing"}', value: 1}]
      - eval_time: 55m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: an API server's first failures all come at once
    interval: 1m
    input_series:
      - series: 'up{job="apiserver", instance="a"}'
        values: 1x60
      - series: 'apiserver_validating_admission_policy_check_total{job="apiserver", instance="a", policy="jnlp-launcher.jenkins-agents.count-failures", enforcement_action="audit"}'
        values: _x20 30x40
    promql_expr_test:
      - eval_time: 21m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="JnlpLauncherManyAgentsFailing"}', value: 1}]
      - eval_time: 40m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: refused deletions are no failures
    interval: 1m
    input_series:
      - series: 'up{job="apiserver", instance="a"}'
        values: 1x60
      - series: 'apiserver_validating_admission_policy_check_total{job="apiserver", instance="a", policy="jnlp-launcher.jenkins-agents.own-pod", enforcement_action="deny"}'
        values: 1+9x40
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: failed pods stay
    interval: 1m
    input_series:
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="0", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="1", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="2", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="3", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="4", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="5", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="6", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="7", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="8", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="9", container="jnlp", reason="Error"}'
        values: _x20 1x40
    promql_expr_test:
      - eval_time: 19m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 21m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="JnlpLauncherManyAgentsFailing"}', value: 1}]
      - eval_time: 40m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: one of them has exited because it was deleted
    interval: 1m
    input_series:
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="0", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="1", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="2", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="3", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="4", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="5", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="6", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="7", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="8", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_container_status_terminated_reason{namespace="jenkins-agents", pod="9", container="jnlp", reason="Error"}'
        values: _x20 1x40
      - series: 'kube_pod_deletion_timestamp{namespace="jenkins-agents", pod="0"}'
        values: _x20 1200x40
    promql_expr_test:
      - eval_time: 21m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
