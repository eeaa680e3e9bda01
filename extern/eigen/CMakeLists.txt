# Provides the target rbm::eigen. README.md in this folder says where the headers come from.
set(RBM_EIGEN_DIR "$ENV{RBM_EIGEN_DIR}" CACHE PATH "A folder that holds Eigen/Core, 3.4 or newer")

if(RBM_EIGEN_DIR)
  set(candidates "${RBM_EIGEN_DIR}")
else()
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import sys; print(*filter(None, sys.path), sep=';', end='')"
    OUTPUT_VARIABLE python_path
    COMMAND_ERROR_IS_FATAL ANY)
  foreach(folder IN LISTS python_path)
    list(APPEND candidates "${folder}/eigency/eigen" "${folder}/cmeel.prefix/include/eigen3")
  endforeach()
endif()

find_path(eigen_headers Eigen/Core PATHS ${candidates} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
if(NOT eigen_headers)
  message(FATAL_ERROR "Eigen/Core was not found. Install the build requirements of pyproject.toml, "
                      "or set RBM_EIGEN_DIR (now '${RBM_EIGEN_DIR}') to a copy of Eigen.")
endif()
message(STATUS "Eigen: ${eigen_headers}")

add_library(rbm_eigen INTERFACE)
add_library(rbm::eigen ALIAS rbm_eigen)
target_include_directories(rbm_eigen SYSTEM INTERFACE "${eigen_headers}")
# Eigen's own threads would change the order of sums.
target_compile_definitions(rbm_eigen INTERFACE EIGEN_DONT_PARALLELIZE)
