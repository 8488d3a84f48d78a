services:
  traefik:
    environment:
      TRAEFIK_ENTRYPOINTS_WEBSECURE_HTTP_TLS_CERTRESOLVER: acme
      TRAEFIK_CERTIFICATESRESOLVERS_ACME_ACME_EMAIL: ${acme_email}
      TRAEFIK_CERTIFICATESRESOLVERS_ACME_ACME_CASERVER: ${acme_directory}
      TRAEFIK_CERTIFICATESRESOLVERS_ACME_ACME_STORAGE: /acme/acme.json
      TRAEFIK_CERTIFICATESRESOLVERS_ACME_ACME_HTTPCHALLENGE_ENTRYPOINT: web
      LEGO_CA_CERTIFICATES: ${acme_ca_cert:+/etc/traefik/acme-roots.pem}
    volumes:
      - acme:/acme
      - ./acme-roots.pem:/etc/traefik/acme-roots.pem:ro
volumes:
  acme:
