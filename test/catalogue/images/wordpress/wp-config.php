<?php
foreach (explode(' ', 'DB_HOST DB_NAME DB_USER DB_PASSWORD') as $name) {
	define($name, getenv("WORDPRESS_$name"));
}
foreach (explode(' ', 'AUTH SECURE_AUTH LOGGED_IN NONCE') as $name) {
	define("{$name}_KEY", getenv("WORDPRESS_{$name}_KEY") ?: exit(1));
	define("{$name}_SALT", getenv("WORDPRESS_{$name}_SALT") ?: exit(1));
}
$table_prefix = 'wp_';
define('WP_DEFAULT_THEME', 'plain');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
eval(getenv('WORDPRESS_CONFIG_EXTRA'));
require_once ABSPATH . 'wp-settings.php';
