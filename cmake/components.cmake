# The library DIR_lib: every source under DIR but main.cc, linked with the remaining arguments.
function(add_component dir)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${dir}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${dir}_lib STATIC ${sources})
  target_link_libraries(${dir}_lib PUBLIC ${ARGN})
endfunction()

function(add_program name dir)
  add_executable(${name} ${dir}/main.cc)
  target_link_libraries(${name} PRIVATE ${dir}_lib)
  if(PORTABLE)
    target_link_options(${name} PRIVATE -s)
  endif()
endfunction()

# Makes the text of FILE available as a string literal: #include "FILE.inc".
function(embed file)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${file}.inc
       CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endfunction()
