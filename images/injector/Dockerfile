# Only the binary, for an init container that adds it to other images.
ARG GO_IMAGE=golang:1.26.8

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
ARG TARGETARCH VERSION=dev COMMIT=unknown
COPY . /src
RUN GOARCH=$TARGETARCH make -C /src build

FROM scratch
COPY --from=build /src/bin/jnlp-launcher /
USER 65532
ENTRYPOINT ["/jnlp-launcher"]
CMD ["install", "/launcher"]
ARG VERSION=dev COMMIT=unknown
LABEL org.opencontainers.image.title=jnlp-launcher-injector \
      org.opencontainers.image.description="Copies jnlp-launcher into a pod's volume" \
      org.opencontainers.image.version=$VERSION \
      org.opencontainers.image.revision=$COMMIT
