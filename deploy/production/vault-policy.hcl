# All that the server needs, beside Vault's default policy, with which it renews its token.
path "secret/data/shc/*" {
  capabilities = ["create", "read", "update"]
}

path "secret/metadata/shc/*" {
  capabilities = ["list", "delete"]
}
