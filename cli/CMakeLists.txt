find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(viewfold_cli ${sources})
viewfold_join_sources(viewfold_cli)
set_target_properties(viewfold_cli PROPERTIES
  OUTPUT_NAME viewfold RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# No numerics live here, and CLI11 is slow to optimise.
target_compile_options(viewfold_cli PRIVATE -Os)
target_link_libraries(viewfold_cli PRIVATE
  viewfold::io fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json)
