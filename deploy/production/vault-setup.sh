#!/bin/sh
# Gives shc a policy and an AppRole, and writes a new secret id to FILE. It can be repeated.
# VAULT_ADDR and VAULT_TOKEN must be those of an administrator.
#   sh vault-setup.sh [FILE]
set -eu
file=${1:-/etc/shc/vault-secret-id}

vault secrets list | grep -q '^secret/' || vault secrets enable -path=secret kv-v2
vault auth list | grep -q '^approle/' || vault auth enable approle
vault policy write shc "$(dirname "$0")/vault-policy.hcl"
# The server renews its token, and logs in again when that has reached its greatest age.
vault write auth/approle/role/shc role_id=shc-server token_policies=shc token_ttl=1h token_max_ttl=24h

# The file in use stays whole if Vault refuses.
umask 077
vault write -force -field=secret_id auth/approle/role/shc/secret-id >"$file.new"
mv "$file.new" "$file"
echo "The secret id is in $file"
