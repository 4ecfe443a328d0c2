cmake_minimum_required(VERSION 3.21)
project(modules_in_order Fortran)
find_package(OpenACC REQUIRED)

add_executable(program main.f90 squares.F90)
target_link_libraries(program OpenACC::OpenACC_Fortran)
