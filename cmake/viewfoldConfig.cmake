# The libraries are static, so a program that links them links their dependencies too.
if(NOT TARGET viewfold::viewfold)
  include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/viewfoldTargets.cmake")
endif()
