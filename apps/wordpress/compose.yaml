services:
  wordpress:
    image: wordpress:6.8.3-php8.3-apache
    restart: unless-stopped
    environment:
      WORDPRESS_DB_HOST: ${db_host}:${db_port}
      WORDPRESS_DB_NAME: ${db_name}
      WORDPRESS_DB_USER: ${db_user}
      WORDPRESS_DB_PASSWORD: ${db_password}
      WORDPRESS_AUTH_KEY: ${auth_key}
      WORDPRESS_SECURE_AUTH_KEY: ${secure_auth_key}
      WORDPRESS_LOGGED_IN_KEY: ${logged_in_key}
      WORDPRESS_NONCE_KEY: ${nonce_key}
      WORDPRESS_AUTH_SALT: ${auth_salt}
      WORDPRESS_SECURE_AUTH_SALT: ${secure_auth_salt}
      WORDPRESS_LOGGED_IN_SALT: ${logged_in_salt}
      WORDPRESS_NONCE_SALT: ${nonce_salt}
      SITE_URL: ${shc_url}
      # With no tables WordPress would offer its installer to any visitor, as after a move to an empty database.
      WORDPRESS_CONFIG_EXTRA: |
        define('WP_HOME', getenv('SITE_URL'));
        define('WP_SITEURL', getenv('SITE_URL'));
        if (PHP_SAPI !== 'cli' && str_ends_with($$_SERVER['SCRIPT_FILENAME'], '/wp-admin/install.php')) {
          http_response_code(503);
          exit('This site has no tables. Its owner makes them with: shc run STACK set-up');
        }
    volumes:
      - html:/var/www/html
    healthcheck:
      test: [CMD, curl, -fsS, -o, /dev/null, "http://127.0.0.1/wp-login.php"]
      interval: 30s
      start_period: 1m
    deploy:
      resources:
        reservations: {cpus: "0.1", memory: 128m}
        limits: {memory: "${memory}"}
volumes:
  html:
