# A project of its own, since it needs Clang. tests/fuzz/run drives it.
cmake_minimum_required(VERSION 3.22)
project(viewfold_fuzz LANGUAGES C CXX)

add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined
  -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS HWY_COMPILE_ONLY_STATIC)
set(VIEWFOLD_CLI OFF)
add_subdirectory(../.. viewfold EXCLUDE_FROM_ALL)

find_package(fmt REQUIRED)
add_executable(fuzz fuzz.cpp)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer,address,undefined)
target_link_libraries(fuzz PRIVATE viewfold::io fmt::fmt)
