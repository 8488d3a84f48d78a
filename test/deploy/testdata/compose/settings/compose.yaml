name: settings

services:
  process:
    image: shc-test/app:1
    platform: linux
    pull_policy: never
    entrypoint: [sh, -c]
    command: ["exec testapp", "an argument"]
    user: "1000:1001"
    group_add: [1002, "1003"]
    working_dir: /tmp
    hostname: box
    domainname: example.test
    init: true
    tty: true
    stdin_open: true
    read_only: true
    isolation: default
    restart: on-failure:3
    stop_signal: SIGINT
    stop_grace_period: 1m30s
    healthcheck: {test: [CMD, "true"], interval: 1s, timeout: 2s, retries: 4, start_period: 5s}
    logging: {driver: local, options: {max-size: 1m, max-file: "2"}}
    cpus: 0.5
    cpu_shares: 512
    cpuset: "0"
    mem_limit: 64m
    mem_reservation: 32m
    memswap_limit: 128m
    mem_swappiness: 10
    shm_size: 16m
    pids_limit: 100
    oom_score_adj: 200
    ulimits: {nproc: 512, nofile: {soft: 1024, hard: 2048}}

  migrate:
    image: shc-test/declaring:1
    entrypoint: []
    command: "true"
    restart: "no"
    network_mode: none
    healthcheck: {disable: true}
    logging: {driver: none}
    cpu_period: 50000
    cpu_quota: 25000
    cpu_shares: 2048

  deployed:
    image: shc-test/declaring:1
    depends_on:
      process: {condition: service_healthy, restart: true}
      migrate: {condition: service_completed_successfully, required: true}
    deploy:
      mode: replicated
      replicas: 2
      endpoint_mode: dnsrr
      placement: {constraints: [node.role==manager], max_replicas_per_node: 2}
      update_config: {order: stop-first}
      restart_policy: {condition: on-failure, max_attempts: 2}
      resources:
        limits: {cpus: "0.25", memory: 48M, pids: 50}
        reservations: {cpus: "0.1", memory: 16M}

  confined:
    image: shc-test/app:1
    command: [testapp]
    restart: unless-stopped
    cap_add: [NET_ADMIN, cap_sys_time]
    cap_drop: [CHOWN]
    security_opt: [no-new-privileges:true, seccomp=unconfined, systempaths=unconfined]
    sysctls: {net.core.somaxconn: 1024, net.ipv4.ip_forward: 1}
    devices: ["/dev/null:/dev/nothing:r", {source: /dev/zero, target: /dev/zeroes, permissions: rw}, /dev/full]
    device_cgroup_rules: ["c 1:3 mr"]
    runtime: runc
    ipc: shareable
    cgroup: private

  sidecar:
    image: shc-test/app:1
    command: testapp -port 8081
    network_mode: service:confined
    pid: service:confined
    ipc: service:confined

  unconfined:
    image: shc-test/app:1
    command: [sleep, "1000"]
    cap_add: [NET_RAW]
    network_mode: host
    pid: host
    ipc: host
    uts: host
    userns_mode: host
    cgroup: host
    deploy: {restart_policy: {condition: any}}
