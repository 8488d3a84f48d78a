services:
  keycloak:
    image: quay.io/keycloak/keycloak:26.4.7
    command: [start]
    restart: unless-stopped
    environment:
      KC_DB: postgres
      KC_DB_URL_HOST: ${db_host}
      KC_DB_URL_PORT: ${db_port}
      KC_DB_URL_DATABASE: ${db_name}
      KC_DB_USERNAME: ${db_user}
      KC_DB_PASSWORD: ${db_password}
      KC_DB_POOL_MAX_SIZE: "20"
      KC_BOOTSTRAP_ADMIN_USERNAME: ${admin_user}
      KC_BOOTSTRAP_ADMIN_PASSWORD: ${admin_password}
      KC_HOSTNAME: ${shc_url}
      KC_HTTP_ENABLED: "true"
      KC_PROXY_HEADERS: xforwarded
      KC_HEALTH_ENABLED: "true"
      KC_CACHE: local
    healthcheck:
      # The image has no HTTP client.
      test:
        - CMD
        - bash
        - -c
        - exec 3<>/dev/tcp/127.0.0.1/9000 && printf 'GET /health/ready HTTP/1.0\r\n\r\n' >&3 && read -r _ status _ <&3 && [ "$$status" = 200 ]
      interval: 15s
      start_period: 5m
    deploy:
      update_config: {order: stop-first} # two servers with local caches must not share a database
      resources:
        reservations: {cpus: "0.25", memory: 768m}
        limits: {memory: "${memory}"}
