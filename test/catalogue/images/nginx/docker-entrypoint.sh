#!/bin/sh
set -eu
mkdir -p /var/lib/nginx /var/log/nginx /usr/share/nginx/html
echo 'daemon off; user www-data; pid /tmp/pid; events {} http { access_log off; server { listen 80; root /usr/share/nginx/html; } }' >/tmp/nginx.conf
exec nginx -e stderr -c /tmp/nginx.conf
