#!/bin/sh
# Saves each kind cluster's logs below KIND_LOGS_DIR, which should be on a volume
# that outlives the pod. It needs LAUNCHER_KIND_CLEANUP=after-hooks, or the
# clusters are gone before it has read them.
set -eu

clusters=$(kind get clusters --quiet)
status=0
for cluster in $clusters; do
	kind export logs --name "$cluster" "${KIND_LOGS_DIR:?names no directory}/$(hostname)/$cluster" || status=1
done
exit $status
