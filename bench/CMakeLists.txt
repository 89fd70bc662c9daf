add_executable(viewfold_bench native.cpp)
target_link_libraries(viewfold_bench PRIVATE viewfold viewfold_io fmt::fmt PkgConfig::OPENBLAS)
set_target_properties(viewfold_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
