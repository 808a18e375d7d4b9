# A hub, a bus, the roles and two members, with the example fleet: see docs/guides/compose.md.
name: clusterbus

x-container: &container # The service `programs` builds it.
  image: ${COMPOSE_PROJECT_NAME}:compose
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-lasting: &lasting
  restart: unless-stopped
  stop_grace_period: 20s
  healthcheck:
    # Bash asks, because Node is costly to start and the image has no curl.
    test:
      - CMD
      - bash
      - -c
      - exec 3<>/dev/tcp/127.0.0.1/9464 && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3 && [[ $$(cat <&3) == 'HTTP/1.1 200 '* ]]
    interval: 10s
    timeout: 5s
    start_period: 2m

x-probes: &probes
  CLUSTERBUS_HOST: 0.0.0.0
  CLUSTERBUS_METRICS_PORT: 9464

x-hub-and-bus: &hub-and-bus
  KUBECONFIG: /hub/kubeconfig
  NATS_URL: nats://nats:4222
  NATS_CREDS: /nats/nats.creds

x-role: &role
  <<: [*container, *lasting]
  environment:
    <<: [*probes, *hub-and-bus]
    LOG_LEVEL: ${LOG_LEVEL:-info}
  volumes: ['hub:/hub:ro', 'nats:/nats:ro']
  depends_on:
    hub: { condition: service_healthy }

# These run no role. Each writes to its own volume, at /data.
x-scaffold: &scaffold
  entrypoint: [node, /app/dist/src/cli/compose/main.js]
  working_dir: /data

x-server: &server
  <<: [*container, *lasting, *scaffold]
  environment:
    <<: *probes
    CLUSTERBUS_CACHE_DIR: /programs
  depends_on:
    programs: { condition: service_completed_successfully }

services:
  watcher:
    <<: *role
    command: [watcher]
  courier:
    <<: *role
    command: [courier]

  # The functions. Scale any of them: docker compose up --detach --scale fan-out=3
  provision:
    <<: *role
    command: [worker, provision]
  fan-out:
    <<: *role
    command: [worker, fan-out]
  bundles:
    <<: *role
    command: [worker, bundles]
  owner-references:
    <<: *role
    command: [worker, owner-references]
  capi-import:
    <<: *role
    command: [worker, capi-import]
  control-plane:
    <<: *role
    command: [worker, control-plane]
  broker:
    <<: *role
    command: [worker, broker]

  # It shares no network and no volume with the hub.
  edge-2-agent:
    <<: [*container, *lasting]
    command: [agent, --cluster, fleet/edge-2]
    environment:
      <<: *probes
      KUBECONFIG: /agent/kubeconfig
      NATS_URL: nats://nats:4222
      NATS_CREDS: /agent/nats.creds
      LOG_LEVEL: ${LOG_LEVEL:-info}
    volumes: ['agent:/agent:ro']
    networks: [edge]
    depends_on:
      demo: { condition: service_completed_successfully }

  nats:
    <<: *server
    command: [bus, --port=4222]
    ports: ['127.0.0.1:${NATS_PORT:-4222}:4222']
    volumes: ['nats:/data', 'programs:/programs:ro']
    networks: [default, edge]
  hub:
    <<: *server
    command: [cluster, hub, --url=https://hub:6443, '--host-url=https://127.0.0.1:${HUB_PORT:-7440}', --hub-of=/nats]
    ports: ['127.0.0.1:${HUB_PORT:-7440}:6443']
    volumes: ['hub:/data', 'programs:/programs:ro', 'nats:/nats:ro']
    depends_on:
      nats: { condition: service_healthy }
  edge-1:
    <<: *server
    command: [cluster, edge-1, --url=https://edge-1:6443, '--host-url=https://127.0.0.1:${EDGE_1_PORT:-7441}']
    ports: ['127.0.0.1:${EDGE_1_PORT:-7441}:6443']
    volumes: ['edge-1:/data', 'programs:/programs:ro']
  edge-2:
    <<: *server
    command: [cluster, edge-2, --url=https://edge-2:6443, '--host-url=https://127.0.0.1:${EDGE_2_PORT:-7442}']
    ports: ['127.0.0.1:${EDGE_2_PORT:-7442}:6443']
    volumes: ['edge-2:/data', 'programs:/programs:ro']
    networks: [edge]

  # Fetches etcd, Kubernetes and nats-server from their makers, unless the volume has them.
  programs:
    <<: [*container, *scaffold]
    build: .
    command: [programs]
    environment:
      CLUSTERBUS_CACHE_DIR: /data
    volumes: ['programs:/data']
  # Applies the example fleet, and joins both members.
  demo:
    <<: [*container, *scaffold]
    command: [demo, --pushed=/edge-1/kubeconfig, --dialled=/edge-2/kubeconfig]
    environment: *hub-and-bus
    volumes: ['agent:/data', 'hub:/hub:ro', 'nats:/nats:ro', 'edge-1:/edge-1:ro', 'edge-2:/edge-2:ro']
    networks: [default, edge]
    depends_on:
      hub: { condition: service_healthy }
      edge-1: { condition: service_healthy }
      edge-2: { condition: service_healthy }

networks:
  edge: {}

volumes:
  programs: {}
  hub: {}
  nats: {}
  edge-1: {}
  edge-2: {}
  agent: {}
