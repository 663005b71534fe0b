# Only the binary, for an init container that adds it to other images.
ARG GO_IMAGE=golang:1.26.8

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
ARG TARGETARCH VERSION COMMIT
COPY . /src
# The image's root is what "install" writes, so that it can also be mounted as an image volume.
RUN make -C /src build && /src/bin/jnlp-launcher install /out
# Some builders would turn the hard link into a second copy.
RUN ln -sf ../../jnlp-launcher /out/java/bin/jnlp-launcher
# The image may be for another architecture.
RUN GOARCH=$TARGETARCH make -C /src build && cp /src/bin/jnlp-launcher /out/jnlp-launcher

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
