cmake_minimum_required(VERSION 3.22)
project(viewfold VERSION 0.1.0 LANGUAGES C CXX)

option(VIEWFOLD_CLI "Build the viewfold program" ON)
option(VIEWFOLD_PYTHON "Build the Python extension" OFF)
option(VIEWFOLD_TESTS "Build the C++ tests" OFF)
option(VIEWFOLD_BENCH "Build the C++ benchmarks" OFF)
option(VIEWFOLD_UNITY "Compile the files of a folder a few at a time" ON)
set(VIEWFOLD_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-math-errno
  -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # It otherwise spends a tenth of its time collecting garbage, and takes joined files for headers.
  add_compile_options(--param=ggc-min-heapsize=500000 -Wno-subobject-linkage)
endif()
if(VIEWFOLD_SANITIZE)
  add_compile_options(-fsanitize=${VIEWFOLD_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${VIEWFOLD_SANITIZE})
endif()

include(GNUInstallDirs)
if(SKBUILD)
  include(cmake/check_dependencies.cmake)
endif()
include(cmake/dependencies.cmake)
include(cmake/unity.cmake)
find_package(nlohmann_json REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  # fmt::join, and later fmt::format, left the headers that they were in.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include fmt/ranges.h>")
endif()

# A library made of every source file in the given folders of src/.
function(viewfold_library target exported_name)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${target} STATIC ${sources})
  viewfold_join_sources(${target})
  add_library(viewfold::${exported_name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${exported_name})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

viewfold_library(viewfold viewfold
  base linalg data graph archive model training heads spectral contrastive gfa multikernel sparse fit
  permutation retrieval cluster evaluate interpret report)
target_compile_definitions(viewfold PRIVATE VIEWFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(viewfold
  PUBLIC Eigen3::Eigen
  PRIVATE fmt::fmt TBB::tbb PkgConfig::HWY PkgConfig::LAPACKE PkgConfig::OPENBLAS PkgConfig::ZIP
          PkgConfig::UTF8PROC ${CMAKE_DL_LIBS}
          viewfold::lbfgs $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

viewfold_library(viewfold_io io io)
target_link_libraries(viewfold_io PUBLIC viewfold PRIVATE fmt::fmt PkgConfig::MATIO
  PkgConfig::VIEWFOLD_HDF5 PkgConfig::VIEWFOLD_ZLIB Iconv::Iconv)

if(VIEWFOLD_CLI)
  add_subdirectory(cli)
endif()
if(VIEWFOLD_PYTHON)
  add_subdirectory(python)
endif()
if(VIEWFOLD_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
if(VIEWFOLD_BENCH)
  add_subdirectory(bench)
endif()
if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()
