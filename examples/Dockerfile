# The agent image with the tools that kind.yaml's builds need.
ARG AGENT_IMAGE=registry.example.com/jnlp-launcher-agent:VERSION
FROM $AGENT_IMAGE
ARG TARGETARCH
COPY --from=docker:29.7.2-cli /usr/local/bin/docker /usr/local/bin/
# Keep kubectl within one minor version of the nodes that this kind starts by default.
ADD --chmod=755 https://kind.sigs.k8s.io/dl/v0.33.0/kind-linux-$TARGETARCH /usr/local/bin/kind
ADD --chmod=755 https://dl.k8s.io/release/v1.37.0/bin/linux/$TARGETARCH/kubectl /usr/local/bin/kubectl
