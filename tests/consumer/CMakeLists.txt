cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(viewfold 0.1 REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE viewfold::viewfold viewfold::io)

add_executable(predict ../../examples/predict.cpp)
target_link_libraries(predict PRIVATE viewfold::viewfold viewfold::io)
