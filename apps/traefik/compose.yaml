services:
  login:
    image: shc.invalid/self
    command: [htpasswd, /auth/htpasswd]
    network_mode: none
    environment:
      USERNAME: ${dashboard_user}
      PASSWORD: ${dashboard_password}
    volumes:
      - auth:/auth
    deploy:
      resources:
        limits: {memory: 64m}
  traefik:
    image: traefik:v3.7.1
    restart: unless-stopped
    depends_on:
      login: {condition: service_completed_successfully}
    ports:
      - ${http_port}:80
      - ${https_port}:443
    # Its settings are all variables, which a VApp can add to. It reads files, and so needs no Docker socket.
    environment:
      TRAEFIK_ENTRYPOINTS_WEB_ADDRESS: ":80"
      TRAEFIK_ENTRYPOINTS_WEB_ASDEFAULT: "true"
      TRAEFIK_ENTRYPOINTS_WEBSECURE_ADDRESS: ":443"
      TRAEFIK_ENTRYPOINTS_WEBSECURE_ASDEFAULT: "true"
      TRAEFIK_ENTRYPOINTS_WEBSECURE_HTTP_TLS: "true"
      TRAEFIK_ENTRYPOINTS_TRAEFIK_ADDRESS: ":8081"
      TRAEFIK_PROVIDERS_FILE_DIRECTORY: /etc/traefik/dynamic
      TRAEFIK_API_DASHBOARD: "true"
      TRAEFIK_PING: "true"
      TRAEFIK_GLOBAL_CHECKNEWVERSION: "false"
      DASHBOARD_LOGIN: ${dashboard_user}:${dashboard_password} # it reads the file once, so a new login must replace it
    volumes:
      - ./dynamic:/etc/traefik/dynamic:ro
      - auth:/auth:ro
    healthcheck:
      test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:8081/ping"]
      interval: 30s
    deploy:
      resources:
        reservations: {cpus: "0.05", memory: 64m}
        limits: {memory: "${memory}"}
volumes:
  auth:
