# Makes a test of every whole program in the README, in docs/ and in the pages here, which keep the
# programs of each release. Markdown is only ever held in quoted strings, because a CMake list would
# mangle its semicolons and brackets.

# A host's -Wextra includes this warning, so neither the headers nor these programs may draw it.
add_compile_options(-Wmissing-field-initializers)

# Leaves an unchanged file alone, so that its program is not compiled again.
function(write_if_changed path text)
  file(WRITE "${path}.new" "${text}")
  file(COPY_FILE "${path}.new" "${path}" ONLY_IF_DIFFERENT)
endfunction()

# Sets blocks to the numbers of the page's fenced blocks and, for each number N, language_N, body_N
# and line_N, the line where the body starts.
function(read_fenced_blocks page)
  file(READ "${page}" rest)
  string(APPEND rest "\n")
  set(line_number 0)
  set(count 0)
  set(numbers "")
  set(fence "")
  while(NOT rest STREQUAL "")
    string(FIND "${rest}" "\n" end)
    string(SUBSTRING "${rest}" 0 ${end} line)
    math(EXPR end "${end} + 1")
    string(SUBSTRING "${rest}" ${end} -1 rest)
    math(EXPR line_number "${line_number} + 1")

    if(fence STREQUAL "")
      if(line MATCHES "^( *)(```+) *([^ `]*)[^`]*$")
        set(indent "${CMAKE_MATCH_1}")
        set(fence "${CMAKE_MATCH_2}")
        set(body "")
        math(EXPR count "${count} + 1")
        math(EXPR first_line "${line_number} + 1")
        set(language_${count} "${CMAKE_MATCH_3}" PARENT_SCOPE)
        set(line_${count} ${first_line} PARENT_SCOPE)
      endif()
    elseif(line MATCHES "^ *${fence}`* *$")
      set(fence "")
      list(APPEND numbers ${count})
      set(body_${count} "${body}" PARENT_SCOPE)
    elseif(line MATCHES "^${indent}(.+)")
      string(APPEND body "${CMAKE_MATCH_1}\n")
    else()
      string(APPEND body "${line}\n")
    endif()
  endwhile()
  if(NOT fence STREQUAL "")
    message(FATAL_ERROR "${page}:${first_line}: this fenced block is never closed")
  endif()
  set(blocks ${numbers} PARENT_SCOPE)
endfunction()

# Adds a program to docs_programs, in a namespace of its own.
function(share_program name text)
  string(REGEX MATCHALL "\n#include [<\"][^>\"]+." includes "${text}")
  string(REGEX REPLACE "\n#include [^\n]*" "\n" text "${text}")
  string(REGEX REPLACE "}\n$" "  return 0;\n}\n" text "${text}")
  list(JOIN includes "" includes)
  set_property(DIRECTORY APPEND_STRING PROPERTY shared_includes "${includes}")
  set_property(DIRECTORY APPEND_STRING PROPERTY shared_programs
    "namespace docs_${name} {\n${text}}\n")
  set_property(DIRECTORY APPEND_STRING PROPERTY shared_calls
    "  if (name == \"${name}\") return docs_${name}::main();\n")
endfunction()

function(add_programs_of page)
  read_fenced_blocks("${page}")
  cmake_path(GET page STEM LAST_ONLY stem)
  set(count 0)
  foreach(block IN LISTS blocks)
    if(NOT language_${block} STREQUAL "cpp" OR NOT body_${block} MATCHES "int main\\(")
      continue()
    endif()
    math(EXPR count "${count} + 1")
    string(MAKE_C_IDENTIFIER "${stem}_${count}" name)
    set(path "${CMAKE_CURRENT_BINARY_DIR}/${name}")

    set(stdout "")
    math(EXPR next "${block} + 1")
    if(language_${next} STREQUAL "text")
      write_if_changed("${path}.txt" "${body_${next}}")
      set(stdout STDOUT "${path}.txt")
    endif()

    # A released program that still stands in the manual is compiled once.
    string(SHA1 id "${body_${block}}")
    get_directory_property(built built_${id})
    if(built)
      rangeline_add_test(docs ${name} ${stdout} ${built})
      continue()
    endif()

    set(text "#line ${line_${block}} \"${page}\"\n${body_${block}}")
    # .ci/lint compiles this file, to see that a reader who copies it has all its includes.
    file(WRITE "${programs}/${name}.cpp" "${text}")

    # A specialisation cannot be put in a namespace, and main must come last to be given a return.
    if(text MATCHES "\ntemplate <>" OR NOT text MATCHES "\nint main\\(\\) {\n(( [^\n]*)?\n)*}\n$")
      set(target docs_${name})
      write_if_changed("${path}.cpp" "${text}")
      add_executable(${target} "${path}.cpp")
      set(command $<TARGET_FILE:${target}>)
    else()
      set(target docs_programs)
      share_program(${name} "${text}")
      set(command $<TARGET_FILE:${target}> ${name})
    endif()

    set_property(DIRECTORY PROPERTY built_${id} COMMAND ${command} NEEDS ${target})
    rangeline_add_test(docs ${name} ${stdout} COMMAND ${command} NEEDS ${target})
  endforeach()
endfunction()

set(programs "${CMAKE_CURRENT_BINARY_DIR}/programs")
file(REMOVE_RECURSE "${programs}")
file(GLOB pages CONFIGURE_DEPENDS
  "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md" *.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  add_programs_of("${page}")
endforeach()

# One source holds them all, so that the library's code is compiled once.
foreach(part includes programs calls)
  get_directory_property(shared_${part} shared_${part})
endforeach()
write_if_changed("${CMAKE_CURRENT_BINARY_DIR}/programs.cpp" "#include <string_view>${shared_includes}
${shared_programs}
int main(int argc, char** argv) {
  const std::string_view name = argc == 2 ? argv[1] : \"\";
${shared_calls}  return 2;
}
")
add_executable(docs_programs "${CMAKE_CURRENT_BINARY_DIR}/programs.cpp")
target_link_libraries(docs_programs PRIVATE rangeline::sqlite)
