#!/bin/sh
# Lets git in the agent's container use workspaces that a tool container has
# written as another user. Without it, git refuses them: "dubious ownership".
# The wildcard needs git 2.46.
set -eu

git config --global --add safe.directory "$JENKINS_AGENT_WORKDIR/*"
echo "git now trusts the workspaces in $JENKINS_AGENT_WORKDIR"
