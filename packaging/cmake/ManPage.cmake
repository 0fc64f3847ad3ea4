# cmake -DPROGRAM=… -DTEMPLATE=… -DVERSION=… -DOUTPUT=….gz -P ManPage.cmake
# Fills a man page with the program's own help, so that the two cannot disagree.

# help_of(RESULT WORD...): the help of that command, as roff that keeps its layout.
function(help_of result)
  execute_process(COMMAND ${PROGRAM} ${ARGN} --help OUTPUT_VARIABLE text
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  cmake_path(GET PROGRAM FILENAME name)
  string(REPLACE "${PROGRAM}" "${name}" text "${text}")
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "'" "\\(aq" text "${text}")
  string(REPLACE "^" "\\(ha" text "${text}")
  string(REPLACE "\n." "\n\\&." text "${text}")
  set(${result} ".nf\n${text}\n.fi" PARENT_SCOPE)
endfunction()

help_of(HELP)
string(REGEX MATCH "\nCommands:(\n [^\n]*)+" listed "${HELP}")
string(REPLACE "\\-" "-" listed "${listed}")
string(REGEX MATCHALL "\n  [a-z-]+( [a-z]+)?" commands "${listed}")
foreach(command IN LISTS commands)
  string(STRIP "${command}" command)
  separate_arguments(words UNIX_COMMAND "${command}")
  help_of(text ${words})
  string(APPEND COMMANDS ".SS ${command}\n${text}\n")
endforeach()

cmake_path(REMOVE_EXTENSION OUTPUT LAST_ONLY OUTPUT_VARIABLE plain)
configure_file(${TEMPLATE} ${plain} @ONLY)
file(ARCHIVE_CREATE OUTPUT ${OUTPUT} PATHS ${plain} FORMAT raw COMPRESSION GZip)
