# What `cmake --install` installs, and the two Debian packages that CPack makes of it.

# ckptscope_install_program(NAME): the program, its man page, its completion and the licence, as the
# component NAME.
function(ckptscope_install_program name)
  set(page ${PROJECT_BINARY_DIR}/man/${name}.1.gz)
  set(template ${PROJECT_SOURCE_DIR}/packaging/${name}.1.in)
  set(script ${PROJECT_SOURCE_DIR}/packaging/cmake/ManPage.cmake)
  add_custom_command(OUTPUT ${page}
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${name}> -DTEMPLATE=${template}
            -DVERSION=${PROJECT_VERSION} -DOUTPUT=${page} -P ${script}
    DEPENDS ${name} ${template} ${script}
    VERBATIM)
  add_custom_target(${name}_man_page ALL DEPENDS ${page})
  install(TARGETS ${name} COMPONENT ${name})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT ${name})
  install(FILES packaging/completion.bash RENAME ${name}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT ${name})
  install(FILES packaging/copyright DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/${name}
          COMPONENT ${name})
endfunction()

ckptscope_install_program(ckpt)
if(CKPTSCOPE_GUI)
  ckptscope_install_program(ckptscope)
  block()
    set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME ckptscope)
    set(data ${CMAKE_INSTALL_DATADIR})
    install(FILES packaging/desktop/ckptscope.desktop DESTINATION ${data}/applications)
    install(FILES packaging/desktop/ckptscope.xml DESTINATION ${data}/mime/packages)
    install(FILES resources/icons/ckptscope.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
    install(FILES README.md DESTINATION ${data}/doc/ckptscope)
    install(DIRECTORY docs DESTINATION ${data}/doc/ckptscope PATTERN *.sh EXCLUDE)
    # Not ${data}: the program looks for them in ../share, from itself.
    cmake_path(REPLACE_FILENAME CMAKE_INSTALL_BINDIR share OUTPUT_VARIABLE share)
    install(DIRECTORY resources/samples DESTINATION ${share}/ckptscope PATTERN *.py EXCLUDE)
  endblock()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ckptscope developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "browse and edit ML checkpoints without their framework")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_CKPT_PACKAGE_NAME ckpt)
set(CPACK_DEBIAN_CKPT_DESCRIPTION "The program for terminals and scripts. It needs no Qt.")
set(CPACK_DEBIAN_CKPTSCOPE_PACKAGE_NAME ckptscope)
set(CPACK_DEBIAN_CKPTSCOPE_DESCRIPTION "The desktop program, with samples and the manual.")
# Qt loads these as it runs, so they cannot be told from the program's file.
set(CPACK_DEBIAN_CKPTSCOPE_PACKAGE_DEPENDS
    "fonts-dejavu-core, qt6-svg-plugins | libqt6svg6 (<< 6.7), qt6-qpa-plugins")
set(CPACK_DEBIAN_CKPTSCOPE_PACKAGE_RECOMMENDS "ckpt, desktop-file-utils, qt6-wayland")
set(CPACK_DEBIAN_CKPT_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, openssh-client")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
