# shellcheck shell=bash disable=SC2034
# What the build needs, and ways to install things. The other scripts here include it.

build_packages=(
	autoconf
	automake
	bpftool
	clang
	gcc
	libbpf-dev
	libc6-dev
	libdw-dev
	libiberty-dev
	liblzma-dev
	libseccomp-dev
	libselinux1-dev
	libunwind-dev
	libzstd-dev
	make
	pkg-config
)

say() {
	echo "${0##*/}: $*"
}

have() {
	command -v "$1" >/dev/null
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif have sudo; then
		sudo "$@"
	else
		say "there is no sudo here: install those packages as root, then run this again" >&2
		exit 1
	fi
}

install_packages() {
	local package missing=()

	if ! have apt-get; then
		say "this is not Debian, so nothing gets installed: configure names what is missing"
		return
	fi
	for package; do
		if [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) != installed* ]]; then
			missing+=("$package")
		fi
	done
	((${#missing[@]})) || return 0
	say "installing with apt-get: ${missing[*]}"
	as_root apt-get update -qq
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# install_from_conda_forge PACKAGE FOLDER
install_from_conda_forge() {
	have micromamba || return 1
	say "installing $1 from conda-forge into $2"
	micromamba create -q -y -p "$PWD/$2" --override-channels -c conda-forge "$1"
}
