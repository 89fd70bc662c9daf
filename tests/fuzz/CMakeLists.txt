# A project of its own, since it needs Clang. tests/fuzz/run drives it.
cmake_minimum_required(VERSION 3.22)
project(viewfold_fuzz LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(root ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/dependencies.cmake)

# The readers, and what a loaded model needs to transform and predict.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/archive/*.cpp ${root}/src/io/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(output|embedding_writer|write)\\.cpp$")
foreach(name
    core/column_stats core/csv_field core/embed core/labels core/match core/memory core/scaled_view
    core/sparse core/transform core/view fit/predict graph/candidates graph/neighbours graph/vote
    linalg/parallel linalg/products linalg/simd)
  list(APPEND sources ${root}/src/${name}.cpp)
endforeach()

add_executable(fuzz fuzz.cpp ${sources})
set(checks -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz PRIVATE -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${checks})
target_link_options(fuzz PRIVATE ${checks})
target_include_directories(fuzz PRIVATE ${root}/include ${root}/src)
target_compile_definitions(fuzz PRIVATE HWY_COMPILE_ONLY_STATIC)
target_precompile_headers(fuzz PRIVATE <Eigen/Core> <filesystem> <fmt/format.h>)
target_link_libraries(fuzz PRIVATE
  Eigen3::Eigen fmt::fmt TBB::tbb nlohmann_json::nlohmann_json PkgConfig::OPENBLAS PkgConfig::ZIP
  PkgConfig::UTF8PROC PkgConfig::MATIO PkgConfig::HDF5 PkgConfig::ZLIB PkgConfig::HWY)
