# shellcheck shell=bash disable=SC2154
# Unpacks Debian's packages for build-aux/guest, which sets the variables that are used here.

root_packages=(
	base-files base-passwd bash binutils bpftool busybox-static check coreutils dash diffutils
	findutils g++ gawk gcc gdb grep gzip iproute2 libbpf-dev libc-bin libc6-dbg libc6-dev
	libdrm-dev libdw-dev libfuse3-dev libiberty-dev liblzma-dev libseccomp-dev libselinux1-dev
	libunwind-dev liburing-dev libzstd-dev make mount musl-tools pkgconf procps python3
	python3-fastjsonschema python3-jsonschema python3-pytest python3-pytest-timeout
	python3-pytest-xdist sed strace systemtap-sdt-dev tar util-linux xz-utils
)

# private_apt SUITE PROGRAM ARGUMENT...: with a state of its own, and the host's mirror.
private_apt() {
	local state=$cache/apt-$1-$arch mirror

	if [[ ! -d $state ]]; then
		# shellcheck disable=SC2016
		mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
		mkdir -p "$state"/{lists/partial,cache/archives/partial,empty}
		: >"$state/status"
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" \
			>"$state/sources.list"
	fi
	"$2" -o Dir::State::lists="$state/lists" -o Dir::State::status="$state/status" \
		-o Dir::State::extended_states="$state/extended" -o Dir::Cache="$state/cache" \
		-o Dir::Etc::sourcelist="$state/sources.list" -o Dir::Etc::sourceparts="$state/empty" \
		-o APT::Architecture="$arch" -o APT::Architectures="$arch" \
		-o APT::Install-Recommends=false -o APT::Sandbox::User=root -o Debug::NoLocking=true \
		-o Acquire::Languages=none -o Acquire::Check-Valid-Until=false "${@:3}"
}

# unpack SUITE FOLDER PACKAGE...: with what they depend on. No script of theirs is run.
unpack() {
	local package file

	private_apt "$1" apt-get -qq update
	private_apt "$1" apt-get -qq -y --download-only install "${@:3}"
	mkdir -p "$2"
	for package in $(private_apt "$1" apt-get -qq -s install "${@:3}" | awk '/^Inst/ {print $2}'); do
		for file in "$cache/apt-$1-$arch/cache/archives/${package}_"*.deb; do
			dpkg-deb --fsys-tarfile "$file" | tar -x --keep-directory-symlink -C "$2"
		done
	done
}

# Of its modules, only those that the shares and the tests need are kept.
fetch_kernel() {
	local tree=$boot/kernel image module file

	private_apt "$kernel_suite" apt-get -qq update
	image=$(private_apt "$kernel_suite" apt-cache depends "linux-image-$arch" |
		awk '/Depends: linux-image/ {print $2}')
	mkdir -p "$tree" "$boot/modules"
	(cd "$tree" && private_apt "$kernel_suite" apt-get -qq download "$image" busybox-static)
	for file in "$tree"/*.deb; do
		dpkg-deb -x "$file" "$tree"
	done
	: >"$boot/modules/order"
	for module in virtio virtio_ring virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci netfs \
		fscache 9pnet 9pnet_virtio 9p fuse overlay unix_diag inet_diag tcp_diag udp_diag raw_diag \
		netlink_diag af_packet_diag tun loop irqbypass kvm ccp kvm-amd kvm-intel; do
		file=$(find "$tree" -name "$module.ko" -o -name "$module.ko.xz")
		[[ -n $file ]] || continue
		xz -dcf "$file" >"$boot/modules/$module.ko"
		echo "$module" >>"$boot/modules/order"
	done
	cp "$(find "$tree" -path '*bin/busybox')" "$boot/busybox"
	cp "$tree"/boot/vmlinuz-* "$boot/vmlinuz"
	rm -r "$tree"
}

make_initrd() {
	cp "$source/build-aux/guests/init" "$boot/init"
	(cd "$boot" && find init busybox modules | cpio --quiet -o -H newc >initrd)
}

# conda-forge has no strace for arm64, and only sid has 7.2. It runs with sid's libraries.
add_reference() {
	local loader

	unpack sid "$root/opt/sid" strace
	loader=$(cd "$root" && echo opt/sid/usr/lib/"$triplet"/ld-linux-*.so.?)
	mkdir -p "$root/usr/local/bin"
	cat >"$root/usr/local/bin/strace-7.2" <<-END
		#!/bin/sh
		# The shell would add a variable to the traced program's.
		grep -qsz ^PWD= /proc/\$\$/environ || unset PWD
		exec /$loader --library-path /${loader%/*} --argv0 "\$0" /opt/sid/usr/bin/strace "\$@"
	END
	chmod +x "$root/usr/local/bin/strace-7.2"
}

fetch_root() {
	local packages=("${root_packages[@]}") link folder

	[[ $arch != amd64 ]] || packages+=(gcc-multilib)
	[[ $(cat "$home/packages" 2>/dev/null) != "${packages[*]}" ]] || return 0
	rm -rf "$root"
	for folder in bin sbin lib lib32 lib64; do
		mkdir -p "$root/usr/$folder"
		ln -s "usr/$folder" "$root/$folder"
	done
	unpack "$suite" "$root" "${packages[@]}"
	add_reference
	# The folder is the compiler's sysroot too, where an absolute link would lead to the host.
	find "$root/usr/lib" "$root/usr/include" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$root$(readlink "$link")" "$link"
	done
	# What the packages' scripts would have done.
	cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
	cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
	echo "127.0.0.1 localhost" >"$root/etc/hosts"
	ln -s gcc "$root/usr/bin/cc"
	ln -s gawk "$root/usr/bin/awk"
	[[ $arch != amd64 ]] || ln -sf ../lib32/ld-linux.so.2 "$root/usr/lib/"
	mkdir -p "$root"/{proc,sys,dev,run,tmp}
	echo "${packages[*]}" >"$home/packages"
}
