name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        # The oldest Python that Brimful supports, and the one that the installers carry.
        python: [oldest, shipped]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: matrix.python == 'shipped'
        uses: mamba-org/setup-micromamba@v2
      - if: matrix.python == 'oldest'
        run: python build/dev.py test
      - if: matrix.python == 'shipped'
        run: python build/dev.py test --shipped
      # Without micromamba this bundles 3.11, as it does for a user who has only Python.
      - if: runner.os == 'Linux'
        run: |
          python build/dev.py build bundle
          python build/dev.py smoke

  build:
    if: startsWith(github.ref, 'refs/tags/')
    needs: test
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        include:
          # The oldest Ubuntu, since a bundle runs on no older C library than it was built with.
          - { os: ubuntu-latest, container: "ubuntu:22.04" }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    env:
      MACOS_SIGNING_IDENTITY: ${{ secrets.MACOS_SIGNING_IDENTITY }}
    steps:
      - name: Install what the actions need in the container
        if: matrix.container
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends bzip2 ca-certificates git libsqlite3-0
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the first commit's author is the package's maintainer
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - name: Check that the tag is the version
        run: grep -Fx "__version__ = \"${GITHUB_REF_NAME#v}\"" app/brimful/__init__.py
      - name: Install NSIS and Jsign
        if: runner.os == 'Windows'
        run: choco install nsis jsign --yes --no-progress
      - name: Unlock the signing certificate
        if: runner.os == 'macOS' && env.MACOS_SIGNING_IDENTITY != ''
        env:
          MACOS_CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          MACOS_CERTIFICATE_PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
        run: |
          keychain=$RUNNER_TEMP/signing.keychain-db
          password=$(uuidgen)
          base64 --decode <<<"$MACOS_CERTIFICATE" >"$RUNNER_TEMP/certificate.p12"
          security create-keychain -p "$password" "$keychain"
          security set-keychain-settings -lut 7200 "$keychain"
          security unlock-keychain -p "$password" "$keychain"
          security import "$RUNNER_TEMP/certificate.p12" -k "$keychain" \
            -P "$MACOS_CERTIFICATE_PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -k "$password" "$keychain"
          security list-keychains -d user -s "$keychain"
      - name: Build
        env:
          APPLE_APP_PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
          PACKAGE_MAINTAINER: ${{ vars.PACKAGE_MAINTAINER }}
          WINDOWS_SIGNING_ALIAS: ${{ secrets.WINDOWS_SIGNING_ALIAS }}
          WINDOWS_SIGNING_KEYPASS: ${{ secrets.WINDOWS_SIGNING_KEYPASS }}
          WINDOWS_SIGNING_KEYSTORE: ${{ secrets.WINDOWS_SIGNING_KEYSTORE }}
          WINDOWS_SIGNING_SERVICE: ${{ secrets.WINDOWS_SIGNING_SERVICE }}
          WINDOWS_SIGNING_STOREPASS: ${{ secrets.WINDOWS_SIGNING_STOREPASS }}
        run: python build/dev.py build
      - name: Smoke-test the .deb and the archive
        if: runner.os == 'Linux'
        run: |
          DEBIAN_FRONTEND=noninteractive apt-get install --yes ./dist/*.deb
          python build/dev.py smoke /opt/brimful
          tar -xf dist/*.tar.xz -C "$RUNNER_TEMP"
          python build/dev.py smoke "$RUNNER_TEMP/brimful"
      - name: Smoke-test the installer
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Start-Process (Get-Item dist/*-setup.exe).FullName -ArgumentList /S -Wait
          $menu = (New-Object -ComObject Shell.Application).NameSpace([Environment]::GetFolderPath('Programs'))
          $id = $menu.ParseName('Brimful.lnk').ExtendedProperty('System.AppUserModel.ID')
          if ($id -ne 'Brimful.Brimful') { throw "The shortcut's AppUserModelID is '$id'." }
          python build/dev.py smoke "$env:LOCALAPPDATA/Programs/Brimful"
      - name: Smoke-test the disk image
        if: runner.os == 'macOS'
        run: |
          hdiutil attach dist/*.dmg -mountpoint "$RUNNER_TEMP/image" -nobrowse
          ditto "$RUNNER_TEMP/image/Brimful.app" "$RUNNER_TEMP/Brimful.app"
          python build/dev.py smoke "$RUNNER_TEMP/Brimful.app/Contents/MacOS"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: |
            dist/*.deb
            dist/*.dmg
            dist/*.exe
            dist/*.sha256
            dist/*.tar.xz
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum --check ./*.sha256
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --generate-notes
          gh release upload "$GITHUB_REF_NAME" --clobber ./*
