services:
  redis:
    image: redis:7.4.7-alpine
    # With a file of users Redis ignores requirepass, so the default user's line is written at each start.
    entrypoint:
      - sh
      - -ec
      - |
        touch users.acl
        hash=$$(printf %s "$$REDISCLI_AUTH" | sha256sum)
        { echo "user default on #$${hash%% *} ~* &* +@all"; sed '/^user default /d' users.acl; } > users.new
        mv users.new users.acl
        exec docker-entrypoint.sh "$$@"
      - sh
    command: [redis-server, --aclfile, /data/users.acl, --appendonly, "yes", --maxmemory, "${max_memory}"]
    working_dir: /data
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      REDISCLI_AUTH: ${password}
    volumes:
      - data:/data
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 10s
      start_period: 1m
    deploy:
      resources:
        reservations: {cpus: "0.05", memory: 64m}
        limits: {memory: "${memory}"}
volumes:
  data:
