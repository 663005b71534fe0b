ARG AGENT_BASE=jenkins/inbound-agent:3385.vf1123fb_515da_-1
ARG INJECTOR=registry.example.com/jnlp-launcher-injector:1
FROM $INJECTOR AS launcher

FROM $AGENT_BASE
USER root
# Install your own tools here.
COPY --from=launcher /jnlp-launcher /usr/local/bin/
RUN jnlp-launcher warm
USER 1000
ENTRYPOINT ["jnlp-launcher"]
