#!/usr/bin/env bash
# Put Brimful.app in a disk image, beside a link to /Applications.
#
#   make-dmg.sh APP DMG
#
# With MACOS_SIGNING_IDENTITY the image is signed (PyInstaller has signed the app). With APPLE_ID,
# APPLE_TEAM_ID and APPLE_APP_PASSWORD as well, it is notarised.
set -euo pipefail

app=$1 dmg=$2
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

codesign --verify --deep --strict "$app"
ditto "$app" "$stage/Brimful.app"
ln -s /Applications "$stage/Applications"
cp "$(dirname "$0")/../../LICENSE" "$stage/LICENSE.txt"
cp "$app/Contents/Resources/THIRD-PARTY-LICENCES.txt" "$stage"
hdiutil create -ov -volname Brimful -srcfolder "$stage" -fs HFS+ -format ULMO "$dmg"

[[ -n ${MACOS_SIGNING_IDENTITY:-} ]] || exit 0
codesign --sign "$MACOS_SIGNING_IDENTITY" --timestamp "$dmg"

[[ -n ${APPLE_ID:-} ]] || exit 0
xcrun notarytool submit "$dmg" --wait --apple-id "$APPLE_ID" --team-id "$APPLE_TEAM_ID" \
  --password "$APPLE_APP_PASSWORD"
xcrun stapler staple "$dmg"
