# Prometheus alert rules. docs/guides/monitoring.md says how to load them.
groups:
  - name: clusterbus
    rules:
      - alert: ClusterbusNoActiveWatcher
        expr: absent(clusterbus_watcher_active == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No watcher is active, so no change is published and no function runs."
          runbook_url: docs/guides/runbooks.md#clusterbusnoactivewatcher

      - alert: ClusterbusWatchSilent
        expr: max by (kind) (clusterbus_watch_silence_seconds) > 120
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "The watcher has not heard of {{ $labels.kind }} for {{ $value | humanizeDuration }}."
          runbook_url: docs/guides/runbooks.md#clusterbuswatchsilent

      - alert: ClusterbusRoleNotReady
        expr: clusterbus_ready == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.role }} at {{ $labels.instance }} is not ready."
          runbook_url: docs/guides/runbooks.md#clusterbusrolenotready

      - alert: ClusterbusRoleDown
        expr: max by (job, instance, role) (max_over_time(clusterbus_info[1d])) and on (job, instance) up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.role }} at {{ $labels.instance }} does not answer scrapes."
          runbook_url: docs/guides/runbooks.md#clusterbusroledown

      - alert: ClusterbusBusFull
        expr: max by (stream) (clusterbus_stream_bytes / clusterbus_stream_limit_bytes) > 0.8
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The stream {{ $labels.stream }} is {{ $value | humanizePercentage }} full."
          runbook_url: docs/guides/runbooks.md#clusterbusbusfull

      - alert: ClusterbusWorkOverdue
        expr: max by (function) (clusterbus_oldest_work_age_seconds) > 600
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "A run of {{ $labels.function }} has been due for {{ $value | humanizeDuration }}."
          runbook_url: docs/guides/runbooks.md#clusterbusworkoverdue

      - alert: ClusterbusObjectsFailing
        expr: max by (function) (clusterbus_failing_objects) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.function }} fails on {{ $value }} of its objects."
          runbook_url: docs/guides/runbooks.md#clusterbusobjectsfailing

      - alert: ClusterbusFunctionPaused
        expr: max by (function) (clusterbus_function_paused) == 1
        for: 6h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.function }} is still paused."
          runbook_url: docs/guides/runbooks.md#clusterbusfunctionpaused

      - alert: ClusterbusMembersUnserved
        expr: (sum(clusterbus_courier_shares) or vector(0)) < 16 and on () clusterbus_watched_objects{kind="MemberCluster.clusterbus.io"} > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Couriers serve {{ $value }}/16 of the fleet's shards."
          runbook_url: docs/guides/runbooks.md#clusterbusmembersunserved

      - alert: ClusterbusMemberOutOfContact
        expr: max(clusterbus_member_silence_seconds) > 600
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "A member has been out of contact for {{ $value | humanizeDuration }}."
          runbook_url: docs/guides/runbooks.md#clusterbusmemberoutofcontact

      - alert: ClusterbusMembersOutOfSync
        expr: sum(clusterbus_members{condition="Synced", status="False"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} of the members are not synced."
          runbook_url: docs/guides/runbooks.md#clusterbusmembersoutofsync

      # These three keep the member's chosen labels. They drop those that change with the active watcher or the cause.
      - alert: ClusterbusMemberNotReady
        expr: max without (instance, pod, node, reason) (clusterbus_member_problem{problem="NotReady"})
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The member {{ $labels.member }} is not ready."
          runbook_url: docs/guides/runbooks.md#clusterbusmembernotready

      - alert: ClusterbusMemberDegraded
        expr: >-
          max without (instance, pod, node, reason) (clusterbus_member_problem{problem!~"NotReady|DeletionsHeld"})
          unless on (member) clusterbus_member_problem{problem="NotReady"}
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The member {{ $labels.member }} has the problem {{ $labels.problem }}."
          runbook_url: docs/guides/runbooks.md#clusterbusmemberdegraded

      - alert: ClusterbusDeletionsHeld
        expr: max without (instance, pod, node, reason) (clusterbus_member_problem{problem="DeletionsHeld"})
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Deletions on the member {{ $labels.member }} wait for a release."
          runbook_url: docs/guides/runbooks.md#clusterbusdeletionsheld

      - alert: ClusterbusMembersLeftOut
        expr: max by (problem) (clusterbus_problem_members_left_out) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} more members have the problem {{ $labels.problem }}, and get no alert of their own."
          runbook_url: docs/guides/runbooks.md#clusterbusmembersleftout

      - alert: ClusterbusRolloutFailed
        expr: max by (reason) (clusterbus_fleet_bundles{condition="Stalled", reason=~"Halted|RolledBack"}) > 0
        labels: { severity: warning }
        annotations:
          summary: "The newest revision of {{ $value }} of the bundles is {{ $labels.reason }}."
          runbook_url: docs/guides/runbooks.md#clusterbusrolloutfailed

      - alert: ClusterbusBundleStalled
        expr: max by (reason) (clusterbus_fleet_bundles{condition="Stalled"} unless clusterbus_fleet_bundles{reason=~"Halted|RolledBack"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} of the bundles are stalled: {{ $labels.reason }}."
          runbook_url: docs/guides/runbooks.md#clusterbusbundlestalled

      - alert: ClusterbusRolloutWaiting
        expr: >-
          max by (reason) (clusterbus_rollout_wait_seconds{reason!~"Soaking|Paused|AwaitingApproval"}) > 3600
          or max by (reason) (clusterbus_rollout_wait_seconds{reason=~"Paused|AwaitingApproval"}) > 86400
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "A rollout has made no progress for {{ $value | humanizeDuration }}: {{ $labels.reason }}."
          runbook_url: docs/guides/runbooks.md#clusterbusrolloutwaiting

      - alert: ClusterbusExpiresSoon
        expr: min by (function, what) (clusterbus_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "An object of {{ $labels.function }} has {{ $labels.what }} with under 7 days left."
          runbook_url: docs/guides/runbooks.md#clusterbusexpiressoon

      - alert: ClusterbusSinkBehind
        expr: max(clusterbus_sink_lag_seconds) > 600
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'An event has waited {{ $value | humanizeDuration }} for the sink.'
          runbook_url: docs/guides/runbooks.md#clusterbussinkbehind
