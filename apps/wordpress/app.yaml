name: wordpress
version: 1.0.0
description: A WordPress site or blog, which plugs into MariaDB
vars:
  title: {default: WordPress, description: The site's first title}
  admin_user: {default: admin}
  admin_email: {default: admin@example.com, pattern: ".+@.+"}
  admin_password: {generate: 24, description: The admin's first password}
  memory: {type: size, default: 512m, description: The memory limit}
  db_host: {default: "integration+db://host"}
  db_port: {type: int, default: "integration+db://port"}
  db_name: {default: "integration+db://database"}
  db_user: {default: "integration+db://user"}
  db_password: {secret: true, default: "integration+db://password"}
  auth_key: &salt {generate: 64}
  secure_auth_key: *salt
  logged_in_key: *salt
  nonce_key: *salt
  auth_salt: *salt
  secure_auth_salt: *salt
  logged_in_salt: *salt
  nonce_salt: *salt
web: {service: wordpress, port: 80, health: /wp-login.php}
plugs:
  db: {interface: mysql, required: true}
hooks:
  # This comes before the site has a route: until it has an admin, any visitor could become that.
  pre_install: {job: set-up}
jobs:
  set-up:
    exec: wordpress
    run: |
      set -e
      cd /var/www/html
      php <<'PHP'
      <?php
      define('WP_INSTALLING', true);
      $_SERVER['HTTP_HOST'] = getenv('shc_host');
      function wp_new_blog_notification() {} // it would try to send mail
      require 'wp-load.php';
      require 'wp-admin/includes/upgrade.php';
      add_filter('pre_http_request', fn() => new WP_Error('unrouted', 'The site has no route yet.'));
      if (!is_blog_installed()) {
        wp_install(getenv('title'), getenv('admin_user'), getenv('admin_email'), true, '', wp_slash(getenv('admin_password')));
      }
      // WordPress ends with 0 after most of its errors.
      touch('/tmp/set-up');
      PHP
      rm /tmp/set-up
      find wp-content -user root -exec chown -h www-data:www-data {} +
