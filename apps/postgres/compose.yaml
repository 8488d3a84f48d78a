services:
  postgres:
    image: postgres:17.7-alpine
    command: [postgres, -c, "max_connections=${max_connections}"]
    restart: unless-stopped
    stop_grace_period: 1m
    shm_size: 128m
    environment:
      POSTGRES_PASSWORD: ${password}
    volumes:
      - data:/var/lib/postgresql/data
      - backup:/backup
    healthcheck:
      # Over TCP, which the image's temporary first server does not listen on.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]
      interval: 10s
      start_period: 2m
    deploy:
      resources:
        reservations: {cpus: "0.1", memory: 128m}
        limits: {memory: "${memory}"}
volumes:
  data:
  backup:
