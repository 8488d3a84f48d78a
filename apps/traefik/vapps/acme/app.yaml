name: acme
version: 1.0.0
description: Has Traefik get and renew its certificates by ACME, from Let's Encrypt or another authority
extends: {app: traefik, version: ^1}
vars:
  acme_email: {required: true, pattern: ".+@.+", description: The address that the authority may write to}
  acme_directory: {default: "https://acme-v02.api.letsencrypt.org/directory", pattern: "https://.+"}
  acme_ca_cert: {description: "The roots of the directory's own certificate, as PEM, if the system lacks them"}
