# The admission webhook, for clusters without the MutatingAdmissionPolicy API.
ARG GO_IMAGE=golang:1.26.8

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
ARG TARGETARCH VERSION COMMIT
COPY . /src
RUN GOARCH=$TARGETARCH make -C /src webhook

FROM scratch
COPY --from=build /src/bin/jnlp-webhook /
USER 65532
ENTRYPOINT ["/jnlp-webhook"]
ARG VERSION COMMIT
LABEL org.opencontainers.image.title=jnlp-launcher-webhook \
      org.opencontainers.image.description="Runs the chart's injection policy as an admission webhook" \
      org.opencontainers.image.version=$VERSION \
      org.opencontainers.image.revision=$COMMIT
