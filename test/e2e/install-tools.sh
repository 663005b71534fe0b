#!/bin/sh
# Installs what make e2e and make cgroup2 need, on Debian, as root. Programs that
# Debian lacks go to .tools/bin, where the Makefile finds them.
#
# KUBERNETES_VERSION and HELM_VERSION choose among conda-forge's builds.
# API_SERVER_VERSION compiles another API server from its Go module, and takes some minutes.
set -eu

: "${KUBERNETES_VERSION:=1.34.3}" "${HELM_VERSION:=4.2.0}" "${API_SERVER_VERSION:=}"

# from_conda DIRECTORY PACKAGE...
from_conda() {
	prefix=$PWD/.tools/$1
	shift
	[ -d "$prefix/bin" ] || micromamba create -q -y -p "$prefix" -c conda-forge "$@"
}

# The module k8s.io/kubernetes requires its own libraries as v0.0.0, so each needs its published version.
build_api_server() (
	mkdir -p "$1"
	cd "$1"
	rm -f go.mod
	go mod init apiserver
	requirements=$(go list -m -f '{{.GoMod}}' "k8s.io/kubernetes@v$API_SERVER_VERSION")
	awk '$2 == "v0.0.0" { print $1 }' "$requirements" | while read -r library; do
		go mod edit -replace "$library=$library@v0.${API_SERVER_VERSION#1.}"
	done
	go mod edit -require "k8s.io/kubernetes@v$API_SERVER_VERSION"
	version=k8s.io/component-base/version
	minor=$(echo "$API_SERVER_VERSION" | cut -d . -f 2)
	CGO_ENABLED=0 go build -mod=mod -o kube-apiserver \
		-ldflags "-X $version.gitVersion=v$API_SERVER_VERSION -X $version.gitMajor=1 -X $version.gitMinor=$minor" \
		k8s.io/kubernetes/cmd/kube-apiserver
)

cd "$(dirname "$0")/../.."
export DEBIAN_FRONTEND=noninteractive
apt-get -qq update
apt-get -qq install -y --no-install-recommends \
	busybox-static containerd containernetworking-plugins cpio docker.io etcd-server iproute2 iptables \
	jq make openssl postgresql procps qemu-system-x86 runc tini util-linux >/dev/null

if ! command -v micromamba >/dev/null; then
	echo "micromamba is needed, for conda-forge's build of Kubernetes" >&2
	exit 1
fi
mkdir -p .tools/bin
from_conda "kubernetes-$KUBERNETES_VERSION" "kubernetes-server=$KUBERNETES_VERSION" "kubernetes-client=$KUBERNETES_VERSION"
ln -sf "$PWD/.tools/kubernetes-$KUBERNETES_VERSION"/bin/kube* .tools/bin/
from_conda "helm-$HELM_VERSION" "kubernetes-helm=$HELM_VERSION"
ln -sf "$PWD/.tools/helm-$HELM_VERSION/bin/helm" .tools/bin/
if [ -n "$API_SERVER_VERSION" ]; then
	directory=$PWD/.tools/apiserver-$API_SERVER_VERSION
	[ -x "$directory/kube-apiserver" ] || build_api_server "$directory"
	ln -sf "$directory/kube-apiserver" .tools/bin/
fi
[ -x .tools/bin/kind ] || GOBIN=$PWD/.tools/bin go install sigs.k8s.io/kind@v0.33.0
# Debian's containerd is too old for image volumes.
[ -x .tools/bin/containerd ] ||
	CGO_ENABLED=0 GOBIN=$PWD/.tools/bin go install -tags no_btrfs,no_devmapper,no_zfs \
		github.com/containerd/containerd/v2/cmd/containerd@v2.2.10 \
		github.com/containerd/containerd/v2/cmd/containerd-shim-runc-v2@v2.2.10 \
		github.com/containerd/containerd/v2/cmd/ctr@v2.2.10
