cmake_minimum_required(VERSION 3.21)
project(threads_and_device Fortran)
find_package(OpenMP REQUIRED)

add_executable(program main.F90 threads.f)
target_link_libraries(program OpenMP::OpenMP_Fortran)
