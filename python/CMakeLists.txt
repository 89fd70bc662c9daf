find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
# The stable ABI applies from Python 3.12, in a build by pip.
nanobind_add_module(viewfold_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN viewfold ${sources})
viewfold_join_sources(viewfold_python)
get_target_property(nanobind_library viewfold_python LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX "^nanobind")
set_target_properties(${nanobind_library} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_target_properties(viewfold_python PROPERTIES OUTPUT_NAME _core)
target_link_libraries(viewfold_python PRIVATE viewfold::io fmt::fmt)
# The static libraries' symbols stay inside, where no other extension can replace them.
target_link_options(viewfold_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
# So does OpenBLAS. NumPy on MKL makes MKL's symbols global, and they would take over every call
# into a shared OpenBLAS, with threads that we cannot limit and that do not survive a fork.
find_library(VIEWFOLD_STATIC_OPENBLAS libopenblas.a PATHS ${OPENBLAS_LIBRARY_DIRS} NO_DEFAULT_PATH)
if("lapacke" IN_LIST LAPACKE_LIBRARIES)
  find_library(VIEWFOLD_STATIC_LAPACKE liblapacke.a HINTS ${LAPACKE_LIBRARY_DIRS})
else()
  set(VIEWFOLD_STATIC_LAPACKE ${VIEWFOLD_STATIC_OPENBLAS})
endif()
if(VIEWFOLD_STATIC_OPENBLAS AND VIEWFOLD_STATIC_LAPACKE)
  list(REMOVE_ITEM OPENBLAS_STATIC_LIBRARIES openblas)
  target_link_libraries(viewfold_python PRIVATE viewfold ${VIEWFOLD_STATIC_LAPACKE}
    ${VIEWFOLD_STATIC_OPENBLAS} ${OPENBLAS_STATIC_LIBRARIES})
  target_link_options(viewfold_python PRIVATE LINKER:--as-needed)
endif()
# With a RUNPATH, the loader would pass over the libraries of a conda environment and load the
# system's older libstdc++ and OpenSSL, which the environment's own packages then cannot use.
target_link_options(viewfold_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--disable-new-dtags>)

if(SKBUILD)
  set(package ${CMAKE_CURRENT_BINARY_DIR})
  install(TARGETS viewfold_python LIBRARY DESTINATION viewfold)
  install(FILES ${package}/_core.pyi DESTINATION viewfold)
  install(TARGETS viewfold_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  # In a checkout the package is used where it lies.
  set(package ${CMAKE_CURRENT_SOURCE_DIR}/viewfold)
  # The program hands some formats to the Python beside it.
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/python3
    CONTENT "#!/bin/sh\nexec '${Python_EXECUTABLE}' \"$@\"\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endif()
set_target_properties(viewfold_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
nanobind_add_stub(viewfold_python_stub MODULE _core OUTPUT ${package}/_core.pyi
  PYTHON_PATH ${package} DEPENDS viewfold_python)
