#!/usr/bin/env bash
# dist.sh FOLDER OS/ARCH... writes each platform's binary, a package for each Linux one, and their checksums.
source "$(dirname "$0")/lib.sh"

(($# > 1)) || die "usage: $0 FOLDER OS/ARCH..."
[[ $(uname) == Linux ]] && have dpkg-deb || die "this needs Linux and dpkg-deb"
out=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022
export CGO_ENABLED=0
# Dates in the packages are the commit's, so that one commit always gives the same files.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

# The tests give TRIMPATH=false, which lets them use what is already compiled.
go_flags=("-trimpath=${TRIMPATH:-true}" -buildvcs=auto "-ldflags=-s")

# build OS/ARCH leaves the binary at $work/OS/ARCH.
build() {
	[[ -f $work/$1 ]] && return
	say "Building for $1"
	GOOS=${1%/*} GOARCH=${1#*/} go build "${go_flags[@]}" -o "$work/$1" ./cmd/shc
}

# lay_out SHC ROOT writes the files that every architecture's package has.
lay_out() {
	local shc=$1 root=$2 share=$2/usr/share
	install -D -m 644 -t "$root/usr/lib/systemd/system" deploy/systemd/*.service
	install -D -m 600 -t "$root/etc/shc" deploy/systemd/*.env
	install -D -m 755 -t "$root/DEBIAN" deploy/debian/{postinst,prerm,postrm}
	install -m 644 -t "$root/DEBIAN" deploy/debian/conffiles
	install -D -m 644 -t "$share/doc/shc" README.md CHANGELOG.md
	cp -r --no-preserve=mode docs deploy/production "$share/doc/shc"
	"$shc" completion bash | install -D -m 644 /dev/stdin "$share/bash-completion/completions/shc"
	"$shc" completion zsh | install -D -m 644 /dev/stdin "$share/zsh/vendor-completions/_shc"
	"$shc" completion fish | install -D -m 644 /dev/stdin "$share/fish/vendor_completions.d/shc.fish"
	mkdir -p "$share/man/man1"
	SHC_DATA_DIR=/var/lib/shc go run "${go_flags[@]}" ./deploy/manpages "$share/man/man1" # whoever builds, the default is root's
	gzip -9n "$share"/man/man1/*
}

package() {
	local arch=$1 root=$work/root-$1
	say "Packaging for $arch"
	cp -a "$work/common" "$root"
	install -D "$work/linux/$arch" "$root/usr/bin/shc"
	(cd "$root" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
	local size
	size=$(du -sk --apparent-size "$root" | cut -f1)
	sed -e "s/@VERSION@/$version/; s/@ARCH@/$arch/; s/@SIZE@/$size/" deploy/debian/control >"$root/DEBIAN/control"
	dpkg-deb --root-owner-group --build "$root" "$work/out/shc_${version}_$arch.deb" >/dev/null
}

host=linux/$(go env GOHOSTARCH)
build "$host"
version=$("$work/$host" version --transform .version)
lay_out "$work/$host" "$work/common"
for platform; do
	build "$platform"
	install -D "$work/$platform" "$work/out/shc_${version}_${platform/\//_}"
	[[ $platform != linux/* ]] || package "${platform#*/}"
done
(cd "$work/out" && sha256sum shc_* >SHA256SUMS)
mkdir -p "$out"
rm -f "$out"/shc_* "$out/SHA256SUMS"
mv "$work"/out/* "$out"
say "shc $version is in $out"
