cmake_minimum_required(VERSION 3.21)
project(rbm LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(RBM_CHECKS "Build tests/kernels for each instruction set, in place of the modules" OFF)

find_package(Threads REQUIRED)
if(RBM_CHECKS)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
  enable_testing()
else()
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
endif()
add_subdirectory(extern/eigen)

# One extension module for each instruction set, chosen at import. Never -march=native: on a
# cluster the node that builds is not the node that runs.
function(add_core instruction_set)
  set(name "_${instruction_set}")
  if(RBM_CHECKS)
    add_executable(${name} tests/kernels/check_kernels.cpp)
    if(instruction_set STREQUAL "baseline")
      add_test(NAME baseline COMMAND ${name})
    else()
      # Only the baseline program can safely ask whether this processor runs the other.
      add_test(NAME ${instruction_set} COMMAND sh -c "./_baseline ${instruction_set} && ./${name}")
    endif()
    set_tests_properties(${instruction_set} PROPERTIES SKIP_RETURN_CODE 77)
  else()
    pybind11_add_module(${name} NO_EXTRAS cpp/bindings/module.cpp)
    target_compile_definitions(${name} PRIVATE RBM_MODULE=${name})
    if(APPLE)
      # macOS would otherwise merge template code between the modules, across instruction sets.
      target_link_options(${name} PRIVATE "LINKER:-exported_symbol,_PyInit_${name}")
    endif()
    install(TARGETS ${name} LIBRARY DESTINATION rbmcli/_native)
  endif()
  target_include_directories(${name} PRIVATE cpp)
  target_compile_options(${name} PRIVATE ${ARGN} -ffp-contract=fast -fno-math-errno -Wall -Wextra)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC 12 warns falsely about its own AVX-512 headers (GCC bug 105593).
    target_compile_options(${name} PRIVATE -Wno-maybe-uninitialized -Wno-uninitialized)
  endif()
  target_link_libraries(${name} PRIVATE rbm::eigen Threads::Threads)
endfunction()

add_core(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  # cpp/compute/simd/processor.hpp tests for these; whatever has AVX-512 has prefetchw.
  set(avx2 -mavx2 -mfma -mbmi2 -mpopcnt)
  add_core(avx2 ${avx2} -mtune=haswell)
  add_core(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprfchw)
endif()
