# Shared by the scripts that set up their own virtual environments.

# Run a command as if no ROS had been sourced.
without_ros() {
  env -u PYTHONPATH -u AMENT_PREFIX_PATH -u COLCON_PREFIX_PATH -u CMAKE_PREFIX_PATH -u ROS_DISTRO "$@"
}

# environment FOLDER 'PYTHON [VENV OPTIONS]' REQUIREMENT...
environment() {
  local folder=$1 python options
  read -r python options <<<"$2"
  shift 2
  if [ ! -x "$folder/bin/pip" ] && ! "$python" -m venv $options "$folder"; then
    echo "Could not make a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv" >&2
    return 1
  fi
  without_ros "$folder/bin/python" -m pip install --quiet --disable-pip-version-check "$@"
}
