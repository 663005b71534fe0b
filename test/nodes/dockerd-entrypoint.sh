#!/bin/sh
# A stand-in for the dind image's entrypoint. As there, options alone go to
# dockerd, which runs behind the dind wrapper and an init of its own.
case ${1--} in
-*) set -- dockerd --host=unix:///var/run/docker.sock "$@" ;;
esac
exec dind docker-init -- "$@"
