# Builds a CMake project with Gangway:
#
#   cmake -B build --toolchain "$(gangway cmake-toolchain)"

get_filename_component(_gangway_bin "${CMAKE_CURRENT_LIST_DIR}/../../bin" ABSOLUTE)
set(CMAKE_C_COMPILER "${_gangway_bin}/gwcc")
set(CMAKE_CXX_COMPILER "${_gangway_bin}/gwcxx")
set(CMAKE_Fortran_COMPILER "${_gangway_bin}/gwfc")
unset(_gangway_bin)

# CMake takes the compilers for Clang and Flang, for which find_package(OpenACC) knows no flag.
# It fails on flags for a language that is off, so this file is read again as each is switched on.
foreach(_gangway_language C CXX Fortran)
  set(CMAKE_USER_MAKE_RULES_OVERRIDE_${_gangway_language} "${CMAKE_CURRENT_LIST_FILE}")
  if(CMAKE_${_gangway_language}_COMPILER_ID)
    set(OpenACC_${_gangway_language}_FLAGS "-acc" CACHE STRING "Flags that switch OpenACC on")
    set(OpenACC_${_gangway_language}_OPTIONS "-acc" CACHE STRING "The same flags, as a list")
  endif()
endforeach()
