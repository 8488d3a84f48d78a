#!/bin/sh
set -eu
ln -sf /usr/bin/redis-check-rdb /usr/local/bin/redis-server # Debian has one program under both names
chown -R redis /data
exec as redis "$@" --protected-mode no
