find_package(GTest REQUIRED)
include(GoogleTest)

# One program per folder, from every source file in it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  set(own ${sources})
  list(FILTER own INCLUDE REGEX "^${folder}/")
  add_executable(${folder}_tests ${own})
  # The tests' time goes into compiling them, not running them.
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_include_directories(${folder}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${folder}_tests PRIVATE
    VIEWFOLD_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
  target_link_libraries(${folder}_tests PRIVATE
    viewfold $<TARGET_NAME_IF_EXISTS:viewfold_io> fmt::fmt PkgConfig::HWY GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST)
endforeach()

file(GLOB openmp_blas /usr/lib/*/openblas-openmp)
if(openmp_blas AND NOT VIEWFOLD_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME OpenMpBlas.OnThatBuild COMMAND archive_tests --gtest_filter=OpenMpBlas.*)
  set_tests_properties(OpenMpBlas.OnThatBuild PROPERTIES FAIL_REGULAR_EXPRESSION SKIPPED
    ENVIRONMENT "LD_LIBRARY_PATH=${openmp_blas};OMP_NUM_THREADS=4;OPENBLAS_NUM_THREADS=1")
endif()

# Only libFuzzer runs this, but it is compiled and linted with the rest.
add_library(fuzz_entry OBJECT ../fuzz/fuzz.cpp)
target_compile_options(fuzz_entry PRIVATE -O0)
target_link_libraries(fuzz_entry PRIVATE viewfold_io fmt::fmt)
