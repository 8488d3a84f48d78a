#!/bin/sh
set -eu
cd /var/www/html
if [ ! -e index.php ]; then
	cp -R /usr/share/wordpress/. .
	cp /usr/local/bin/wp-config.php .
	mkdir -p wp-content/themes/plain
	echo '/* Theme Name: Plain */' >wp-content/themes/plain/style.css
	echo '<h1><?php bloginfo("name"); ?></h1><?php while (have_posts()) { the_post(); the_title(); }' >wp-content/themes/plain/index.php
	chown -R www-data:www-data .
fi
modules=/usr/lib/apache2/modules
cat >/tmp/apache.conf <<CONF
LoadModule mpm_prefork_module $modules/mod_mpm_prefork.so
LoadModule authz_core_module $modules/mod_authz_core.so
LoadModule dir_module $modules/mod_dir.so
LoadModule php_module $(echo $modules/libphp*.so)
ServerName wordpress
Listen 80
User www-data
Group www-data
PidFile /tmp/apache.pid
ErrorLog /proc/self/fd/2
DocumentRoot /var/www/html
DirectoryIndex index.php
<FilesMatch \.php$>
SetHandler application/x-httpd-php
</FilesMatch>
CONF
exec apache2 -d /tmp -f /tmp/apache.conf -DFOREGROUND
