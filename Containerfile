# For Docker and Podman; docs/installing.md shows how to build and run it.
ARG BASE=debian:13-slim

FROM ${BASE} AS build
WORKDIR /source
COPY dev ./
COPY tools/packages.sh tools/
RUN ./dev packages
COPY . .
RUN --mount=type=cache,target=/root/.cache/ccache ./dev build
RUN tools/image_root.sh build/serenebot /image && mkdir /volume

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /volume /serenebot-data
USER 65532:65532
VOLUME /serenebot-data
# A published port reaches the container from outside its loopback.
ENV LANG=C.UTF-8 PATH=/usr/bin SERENEBOT_NODE_API=0.0.0.0:8201
EXPOSE 8201
HEALTHCHECK --start-period=1m --timeout=20s CMD ["serenebot", "wait", "--timeout", "5s"]
ENTRYPOINT ["serenebot"]
CMD ["node"]
