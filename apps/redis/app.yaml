name: redis
version: 1.1.0
description: Redis 7.4, with a login for each app that plugs into it. They all see the same keys
vars:
  password: {generate: 32, pattern: '\S+', description: That of the default user}
  memory: {type: size, default: 512m, description: The memory limit}
  max_memory: {default: 384mb, pattern: '\d+([kmg]b)?', description: "How much data it takes, which must be less"}
sockets:
  redis:
    interface: redis
    service: redis
    values:
      host: ${link_host}
      port: "6379"
      user: ${link_user}
      password: ${link_password}
      url: redis://${link_user}:${link_password}@${link_host}:6379
    connect:
      exec: redis
      run: redis-cli -e ACL SETUSER "$link_user" reset on ">$link_password" allkeys allchannels +@all -@admin -flushall -flushdb -swapdb && redis-cli -e ACL SAVE
    disconnect:
      exec: redis
      run: redis-cli -e ACL DELUSER "$link_user" && redis-cli -e ACL SAVE
# Between rewrites the files only grow, and Redis loads one whose last command is cut short.
backup:
  consistency: hooks
hooks:
  pre_backup:
    exec: redis
    run: |
      set -e
      redis-cli -e CONFIG SET auto-aof-rewrite-percentage 0
      while redis-cli -e INFO persistence | grep -Eq '^aof_rewrite_(in_progress|scheduled):1'; do sleep 1; done
  post_backup: {exec: redis, run: redis-cli -e CONFIG SET auto-aof-rewrite-percentage 100}
