# The official inbound agent, with the launcher as its entrypoint and as jenkins-agent.
ARG GO_IMAGE=golang:1.26.8
ARG AGENT_BASE=jenkins/inbound-agent:3385.vf1123fb_515da_-1

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
ARG TARGETARCH VERSION COMMIT
COPY . /src
RUN GOARCH=$TARGETARCH make -C /src build

FROM $AGENT_BASE
USER root
COPY --from=build /src/bin/jnlp-launcher /usr/local/bin/
RUN ln -sf jnlp-launcher /usr/local/bin/jenkins-agent && jnlp-launcher warm
# The base's own user, as a number: runAsNonRoot cannot check a name.
ARG AGENT_UID=1000
USER $AGENT_UID
ENV JNLP_LAUNCHER=/usr/local/bin/jnlp-launcher
ENTRYPOINT ["/usr/local/bin/jnlp-launcher"]
ARG AGENT_BASE VERSION COMMIT
LABEL org.opencontainers.image.title=jnlp-launcher-agent \
      org.opencontainers.image.description="Jenkins inbound agent under jnlp-launcher" \
      org.opencontainers.image.base.name=$AGENT_BASE \
      org.opencontainers.image.version=$VERSION \
      org.opencontainers.image.revision=$COMMIT
