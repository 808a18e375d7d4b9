# Publishes the image, the Helm chart and the npm package when a tag such as v1.2.3 is pushed. See "Publishing" in
# CONTRIBUTING.md.
name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

concurrency: release

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    outputs:
      version: ${{ steps.names.outputs.version }}
      channel: ${{ steps.names.outputs.channel }}
      image: ${{ steps.names.outputs.image }}
      charts: ${{ steps.names.outputs.charts }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Derive the version and the names
        id: names
        run: |
          version=$(node -p 'require("./package.json").version')
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, and package.json has $version. Push the tag v$version."
            exit 1
          fi
          # A registry takes only lower-case names.
          repository=$(tr '[:upper:]' '[:lower:]' <<<"$GITHUB_REPOSITORY")
          channel=latest
          if [[ $version == *-* ]]; then channel=next; fi
          {
            echo "version=$version"
            echo "channel=$channel"
            echo "image=ghcr.io/$repository"
            echo "charts=oci://ghcr.io/${repository%/*}/charts"
          } >>"$GITHUB_OUTPUT"
      - uses: mamba-org/setup-micromamba@v2
      - run: npm ci --include=dev --no-audit --no-fund
      - run: npm run generate -- --check
      - run: npm run lint
      - run: npm test

  image:
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: docker/setup-qemu-action@v4
      - uses: docker/setup-buildx-action@v4
      - uses: docker/login-action@v4
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - uses: docker/build-push-action@v7
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          tags: ${{ needs.check.outputs.image }}:${{ needs.check.outputs.version }}
          labels: |
            org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}
            org.opencontainers.image.revision=${{ github.sha }}
            org.opencontainers.image.version=${{ needs.check.outputs.version }}

  chart:
    needs: [check, image]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      packages: write
    env:
      IMAGE: ${{ needs.check.outputs.image }}
      CHARTS: ${{ needs.check.outputs.charts }}
      VERSION: ${{ needs.check.outputs.version }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: azure/setup-helm@v4
      - name: Package the chart, with the published image as its default
        id: package
        run: |
          sed -i "s|^  repository: .*|  repository: $IMAGE|" infra/chart/values.yaml
          helm package infra/chart
      - name: Push the chart
        env:
          TOKEN: ${{ github.token }}
        run: |
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm push "clusterbus-$VERSION.tgz" "$CHARTS"

  # This goes last, because npm never takes a version twice.
  package:
    needs: [check, chart]
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          registry-url: https://registry.npmjs.org
      - run: npm ci --include=dev --no-audit --no-fund
      - name: Name the repository, which npm compares with the provenance
        run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - name: Publish
        env:
          CHANNEL: ${{ needs.check.outputs.channel }}
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: npm publish --provenance --access public --tag "$CHANNEL"
