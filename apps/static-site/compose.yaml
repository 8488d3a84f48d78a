services:
  web:
    image: nginx:1.28.2-alpine
    restart: unless-stopped
    volumes:
      - ./public:/usr/share/nginx/html:ro
    healthcheck:
      test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1/"]
      interval: 30s
    deploy:
      resources:
        reservations: {cpus: "0.01", memory: 16m}
        limits: {memory: "${memory}"}
