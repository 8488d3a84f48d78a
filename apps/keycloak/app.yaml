name: keycloak
version: 1.0.0
description: Keycloak, for single sign-on by OpenID Connect and SAML, which plugs into PostgreSQL
vars:
  admin_user: {default: admin}
  admin_password: {generate: 24, description: "That of the first admin, whom Keycloak counts as temporary"}
  memory: {type: size, default: 2g, description: The memory limit}
  db_host: {default: "integration+db://host"}
  db_port: {type: int, default: "integration+db://port"}
  db_name: {default: "integration+db://database"}
  db_user: {default: "integration+db://user"}
  db_password: {secret: true, default: "integration+db://password"}
web: {service: keycloak, port: 8080, health: /realms/master}
plugs:
  db: {interface: postgres, required: true}
# Keycloak migrates its tables as it starts, and has no way back.
upgrade: {revert: false}
