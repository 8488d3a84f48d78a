services:
  mariadb:
    image: mariadb:11.8.6
    restart: unless-stopped
    stop_grace_period: 1m
    environment:
      MARIADB_ROOT_PASSWORD: ${root_password}
      MARIADB_ROOT_HOST: localhost
      MARIADB_AUTO_UPGRADE: "1"
    volumes:
      - data:/var/lib/mysql
      - backup:/backup
    healthcheck:
      test: [CMD, healthcheck.sh, --connect, --innodb_initialized]
      interval: 10s
      start_period: 2m
    deploy:
      resources:
        reservations: {cpus: "0.1", memory: 256m}
        limits: {memory: "${memory}"}
volumes:
  data:
  backup:
