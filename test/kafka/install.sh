#!/usr/bin/env bash
# Downloads the servers and peers of `npm run test:kafka`, unless these very ones are there.
set -euo pipefail
cd "$(dirname "$0")"
target=$PWD/../../.tmp/kafka
wanted=$(cat install.sh pom.xml requirements.txt package-lock.json Copy.java | cksum)
if [ -d node_modules ] && [ "$(cat "$target/installed" 2>/dev/null)" = "$wanted" ]; then exit; fi
rm -rf "$target"
mkdir -p "$target/registry"

install_java() {
  mvn --batch-mode --quiet -DoutputDirectory="$target/jars" -DincludeScope=runtime \
    org.apache.maven.plugins:maven-dependency-plugin:2.8:copy-dependencies
  tar -xzf "$target"/jars/apicurio-*.tar.gz -C "$target/registry"
  javac -proc:none -cp "$target/jars/*" -d "$target/classes" Copy.java
}

install_java &
java=$!
trap 'wait' EXIT
python3 -m pip install --quiet --target "$target/python" -r requirements.txt
npm ci --ignore-scripts
wait "$java"
echo "$wanted" >"$target/installed"
