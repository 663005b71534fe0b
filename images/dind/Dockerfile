# The official Docker daemon, under the launcher. Arguments go to its entrypoint as before.
ARG GO_IMAGE=golang:1.26.8
ARG DIND_BASE=docker:29.7.2-dind

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
ARG TARGETARCH VERSION COMMIT
COPY . /src
RUN GOARCH=$TARGETARCH make -C /src build

FROM $DIND_BASE
COPY --from=build /src/bin/jnlp-launcher /usr/local/bin/
ENV JNLP_LAUNCHER=/usr/local/bin/jnlp-launcher
ENTRYPOINT ["/usr/local/bin/jnlp-launcher", "sidecar", "--", "dockerd-entrypoint.sh"]
ARG DIND_BASE VERSION COMMIT
LABEL org.opencontainers.image.title=jnlp-launcher-dind \
      org.opencontainers.image.description="Docker in Docker under jnlp-launcher sidecar" \
      org.opencontainers.image.base.name=$DIND_BASE \
      org.opencontainers.image.version=$VERSION \
      org.opencontainers.image.revision=$COMMIT
