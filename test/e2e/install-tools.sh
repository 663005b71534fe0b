#!/bin/sh
# Installs what make e2e and make cgroup2 need, on Debian, as root. Programs that
# Debian lacks go to .tools/bin, where the Makefile finds them.
set -eu

cd "$(dirname "$0")/../.."
export DEBIAN_FRONTEND=noninteractive
apt-get -qq update
apt-get -qq install -y --no-install-recommends \
	busybox-static containerd containernetworking-plugins cpio docker.io etcd-server iproute2 iptables \
	jq make openssl procps qemu-system-x86 runc tini util-linux >/dev/null

if ! command -v micromamba >/dev/null; then
	echo "micromamba is needed, for conda-forge's build of Kubernetes" >&2
	exit 1
fi
mkdir -p .tools/bin
[ -x .tools/kubernetes/bin/kubelet ] ||
	micromamba create -q -y -p "$PWD/.tools/kubernetes" -c conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3
ln -sf "$PWD"/.tools/kubernetes/bin/kube* .tools/bin/
[ -x .tools/helm/bin/helm ] || micromamba create -q -y -p "$PWD/.tools/helm" -c conda-forge kubernetes-helm=4.2.0
ln -sf "$PWD/.tools/helm/bin/helm" .tools/bin/
[ -x .tools/bin/kind ] || GOBIN=$PWD/.tools/bin go install sigs.k8s.io/kind@v0.33.0
# Debian's containerd is too old for image volumes.
[ -x .tools/bin/containerd ] ||
	CGO_ENABLED=0 GOBIN=$PWD/.tools/bin go install -tags no_btrfs,no_devmapper,no_zfs \
		github.com/containerd/containerd/v2/cmd/containerd@v2.2.10 \
		github.com/containerd/containerd/v2/cmd/containerd-shim-runc-v2@v2.2.10 \
		github.com/containerd/containerd/v2/cmd/ctr@v2.2.10
