# Stand-ins for the tutorial: an agent image that is laid out as the official one is, and a controller.
# Its java is a small Go program that imitates the agent.
ARG GO_IMAGE=golang:1.26.8
ARG BUSYBOX=busybox:1.37

FROM $GO_IMAGE AS build
COPY . /src
RUN CGO_ENABLED=0 go build -C /src -trimpath -buildvcs=false -o /standin ./test/cmd/standin

FROM $BUSYBOX
COPY --from=build /standin /src/test/nodes/jenkins-agent /usr/local/bin/
RUN ln -s standin /usr/local/bin/java && ln -s standin /usr/local/bin/controller && \
    mkdir -p /usr/share/jenkins && standin jar >/usr/share/jenkins/agent.jar
USER 1000
ENTRYPOINT ["jenkins-agent"]
