# Only the binary, for an init container that adds it to other images.
ARG GO_IMAGE=golang:1.26.8

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
ARG TARGETARCH VERSION COMMIT
COPY . /src
RUN GOARCH=$TARGETARCH make -C /src build
# The image's root is what "install" writes, so that it can also be mounted as an image volume.
# The binary may be for another architecture, so it cannot be run here.
RUN mkdir -p /out/shims && cp /src/bin/jnlp-launcher /out && ln -s jnlp-launcher /out/jenkins-agent && \
    for name in java cat sleep tail; do ln -s ../jnlp-launcher /out/shims/$name; done

FROM scratch
COPY --from=build /out /
USER 65532
ENTRYPOINT ["/jnlp-launcher"]
CMD ["install", "/launcher"]
ARG VERSION COMMIT
LABEL org.opencontainers.image.title=jnlp-launcher-injector \
      org.opencontainers.image.description="Copies jnlp-launcher into a pod's volume" \
      org.opencontainers.image.version=$VERSION \
      org.opencontainers.image.revision=$COMMIT
