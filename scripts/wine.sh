#!/usr/bin/env bash
# Windows Python under Wine, for `make windows`. Everything is kept in FOLDER.
#   wine.sh FOLDER install VERSION HOST_PYTHON
#   wine.sh FOLDER pytest ARGUMENT...
set -euo pipefail
folder=$1
user='Zoë Łuk 李' # letters inside and outside the code page
python_folder="$folder/prefix/drive_c/users/$user/Python"
site="$python_folder/Lib/site-packages"

# With addresses drawn at random, one start in 4,000 of Debian's Wine finds its heap on a page that Windows needs.
# Some containers forbid turning that off.
launcher=(env)
if setarch -R true 2>/dev/null; then launcher=(setarch -R env); fi

# Wine passes its environment on to Windows, and links folders of $HOME into the prefix. The locale gives code page 1252.
in_prefix() {
  "${launcher[@]}" -i HOME="$folder" PATH="$PATH" LANG=C.UTF-8 WINEPREFIX="$folder/prefix" WINEDEBUG=-all \
    WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' "$@"
}

# The variables are for the tests alone: they start the product with an environment of its own.
python() {
  in_prefix PYTHONUTF8=1 PYTHONPYCACHEPREFIX='C:\pycache' \
    wine "$python_folder/python.exe" "$@" </dev/null 2>&1 | cat # Wine takes only pipes for standard streams
}

pytest() {
  python -m pytest -p no:cacheprovider --basetemp "C:\\users\\$user\\tests" "$@"
}

install_wine() {
  command -v wine >/dev/null && command -v ld >/dev/null && return
  apt-get update -qq
  apt-get install -qq -y --no-install-recommends wine wine64 binutils >/dev/null
}

make_prefix() {
  in_prefix wineboot --init 2>/dev/null # it complains of the 32-bit half, which is not needed
  in_prefix wine reg add 'HKCU\Software\Wine' /v Version /d win10 /f >/dev/null
  # Wine 8 lacks a DLL that Rust extensions, such as pydantic-core, take random numbers from.
  local dll="$folder/prefix/drive_c/windows/system32/bcryptprimitives.dll"
  printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$folder/dll.def"
  [ -e "$dll" ] || ld -m i386pep --shared -e 0 -o "$dll" "$folder/dll.def"
}

# Laid out like python.org's, which needs nothing on the PATH. micromamba puts pure packages where Linux has them.
install_python() { # version
  micromamba create -q -y -p "$folder/conda" --platform win-64 --override-channels -c conda-forge "python=$1" packaging
  cp -r "$folder"/conda/lib/python*/site-packages/* "$folder/conda/Lib/site-packages"
  cp "$folder"/conda/Library/bin/*.dll "$folder/conda"
  rm -r "$folder/conda/lib"
  mkdir -p "${python_folder%/*}"
  mv "$folder/conda" "$python_folder"
}

# pip goes by the markers of the system that it runs on, so Windows Python picks the pins. There is no browser.
install_packages() { # version, host's Python
  local for_windows=(-qq --disable-pip-version-check --platform win_amd64 --python-version "$1" --only-binary=:all:)
  python -c '
import re
from packaging.requirements import Requirement
for pin in map(Requirement, re.findall(r"(?m)^\w[^\\\n]*", open("requirements-dev.txt").read())):
    if pin.name not in ("playwright", "greenlet") and (not pin.marker or pin.marker.evaluate()):
        print(f"{pin.name}{pin.specifier}")' >"$folder/pins.txt"
  "$2" -m pip download "${for_windows[@]}" --no-deps -d "$python_folder/wheels" -r "$folder/pins.txt"
  "$2" -m pip download "${for_windows[@]}" -d "$python_folder/wheels" hatchling
  "$2" -m pip install "${for_windows[@]}" --no-deps --no-index --find-links "$python_folder/wheels" \
    --root-user-action=ignore --upgrade --target "$site" -r "$folder/pins.txt"
}

install() { # version, host's Python
  rm -rf "${folder:?}/prefix" "$folder/conda"
  mkdir -p "$folder"
  install_wine
  make_prefix
  install_python "$1"
  install_packages "$@"
}

trap 'in_prefix wineserver --kill 2>/dev/null || true' EXIT # this prefix's only: timers would outlive the tests
"${@:2}"
