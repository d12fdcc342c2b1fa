#!/usr/bin/env bash
# Run the self-test outside the checkout: on the built archive, on a wheel, and on an install from git. Needs Xvfb.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

echo "== The packaged app, with a cleared environment"
mkdir "any folder" home
tar -xzf "$root"/dist/lbpstudio-*-linux-*.tar.gz -C "any folder"
launch() {
    # shellcheck disable=SC2016
    xvfb-run -a sh -c 'exec env -i DISPLAY="$DISPLAY" XAUTHORITY="$XAUTHORITY" "$@"' - HOME="$scratch/home" "$@" \
        "$scratch/any folder/lbpstudio/lbpstudio" --self-test
}
launch
(cd / && launch NUMBA_DEBUG_CACHE=1) > second.log
grep -q "data loaded" second.log
if grep "data saved" second.log; then
    echo "The second launch compiled something." && exit 1
fi

"$python" -m pip wheel --quiet --no-deps --wheel-dir wheels "git+file://$root"
"$python" -m venv --without-pip environment
pip=("$python" -m pip --python environment/bin/python --quiet)
for source in wheels/*.whl "git+file://$root"; do
    echo "== $source"
    "${pip[@]}" install --no-compile --constraint "$root/packaging/requirements.lock" "$source"
    xvfb-run -a environment/bin/lbpstudio --self-test
    "${pip[@]}" uninstall --yes lbpstudio
done
