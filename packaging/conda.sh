# shellcheck shell=bash
# The Python environments of the checks and the benchmark, from conda-forge. To be sourced.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/ckptscope

# conda_env NAME PACKAGE...: makes $cache/NAME once.
conda_env() {
  local prefix=$cache/$1
  [[ -f $prefix/.complete && $(<"$prefix/.complete") == "$*" ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install: ${*:2}" >&2
    exit 2
  fi
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "${@:2}"
  echo "$*" >"$prefix/.complete"
}

torch=(python=3.12 pytorch-cpu=2.13 transformers=5.17 safetensors)
torch_env() { conda_env torch "${torch[@]}"; }
peft_env() { conda_env peft "${torch[@]}" peft; }

# The Python of Debian 12 has the same version, so the package of either build loads in both.
remote_env() {
  conda_env remote python=3.11 minio-server numpy ml_dtypes distributed pip scikit-build-core pybind11
}

# tensorflow_env VERSION: makes $cache/tensorflow-VERSION.
tensorflow_env() {
  case $1 in
    1.14) conda_env tensorflow-1.14 python=3.7 tensorflow=1.14 ;;
    2.15) conda_env tensorflow-2.15 'tensorflow=2.15.0=cpu_py311*' tensorflow-estimator ;;
    2.19) conda_env tensorflow-2.19 python=3.12 tensorflow-cpu=2.19.1 safetensors ;;
  esac
}

wheel_env() { conda_env "wheel-$1" "python=$1" pip scikit-build-core pybind11 auditwheel patchelf; }

# The newest compiler and libraries, as Homebrew and Fedora have them.
newest_env() {
  conda_env newest gxx cmake ninja pkg-config cli11 eigen fmt gmock hdf5 icu isa-l leveldb \
    libabseil libcurl libhwy libprotobuf libzip nlohmann_json openssl pcre2 pugixml rapidjson snappy \
    zlib python numpy pybind11
}
