services:
  login:
    image: shc.invalid/self # the registry takes only bcrypt, and its image has no tool for that
    command: [htpasswd, /auth/htpasswd]
    network_mode: none
    environment:
      USERNAME: ${user}
      PASSWORD: ${password}
    volumes:
      - auth:/auth
    deploy:
      resources:
        limits: {memory: 64m}
  registry:
    image: registry:2.8.3
    restart: unless-stopped
    depends_on:
      login: {condition: service_completed_successfully}
    environment:
      REGISTRY_AUTH: htpasswd
      REGISTRY_AUTH_HTPASSWD_REALM: ${shc_host}
      REGISTRY_AUTH_HTPASSWD_PATH: /auth/htpasswd
      REGISTRY_HTTP_SECRET: ${http_secret}
      REGISTRY_STORAGE_DELETE_ENABLED: "true"
    volumes:
      - data:/var/lib/registry
      - auth:/auth:ro
    healthcheck:
      test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:5000/"]
      interval: 30s
    deploy:
      resources:
        reservations: {cpus: "0.05", memory: 32m}
        limits: {memory: "${memory}"}
volumes:
  auth:
  data:
