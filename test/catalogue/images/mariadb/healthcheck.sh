#!/bin/sh
[ "$*" = "--connect --innodb_initialized" ] && exec mariadb -h 127.0.0.1 -u healthcheck -e "SELECT 1"
