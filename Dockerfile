# One image for every role: its entrypoint is the clusterbus command. See docs/guides/compose.md.
FROM node:22-slim AS dependencies
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund

FROM dependencies AS build
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
COPY functions functions
COPY ui ui
RUN npm run build

# A stage of its own, so that a change to the source reuses it.
FROM dependencies AS libraries
COPY scripts/keep-clouds.js scripts/
# The clouds whose SDKs to keep, such as "gke aks".
ARG CLOUDS=""
RUN node scripts/keep-clouds.js "$CLOUDS" && npm prune --ignore-scripts --no-audit --no-fund

FROM node:22-slim
WORKDIR /app
COPY --from=libraries /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json asyncapi.yaml LICENSE ./
COPY proto proto
COPY examples examples
COPY infra infra
# COPY keeps the checkout's modes, which a strict umask closes to the image's user.
RUN chmod -R a+rX package.json asyncapi.yaml LICENSE proto examples infra
# A new volume takes the mode of the folder that it is mounted on.
RUN ln -s /app/dist/src/cli/main.js /usr/local/bin/clusterbus && mkdir -m 1777 /data
USER 65532:65532
ENTRYPOINT ["clusterbus"]
CMD ["--help"]
