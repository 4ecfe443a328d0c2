# Builds a CMake project with Gangway:
#
#   cmake -B build --toolchain "$(gangway cmake-toolchain)"

get_filename_component(_gangway_bin "${CMAKE_CURRENT_LIST_DIR}/../../bin" ABSOLUTE)
set(CMAKE_C_COMPILER "${_gangway_bin}/gwcc")
set(CMAKE_CXX_COMPILER "${_gangway_bin}/gwcxx")
unset(_gangway_bin)

# CMake takes the compilers for Clang, for which find_package(OpenACC) knows no flag.
foreach(_gangway_language C CXX)
  set(OpenACC_${_gangway_language}_FLAGS "-acc" CACHE STRING "Flags that switch OpenACC on")
  set(OpenACC_${_gangway_language}_OPTIONS "-acc" CACHE STRING "The same flags, as a list")
endforeach()
