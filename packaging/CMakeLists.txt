include(GNUInstallDirs)

# These files come from the declarations of the commands and the table of settings.
add_executable(write_reference main.cpp manual_page.cpp completion.cpp settings_reference.cpp)
target_link_libraries(write_reference PRIVATE cli)
target_compile_definitions(write_reference PRIVATE SERENE_VERSION="${PROJECT_VERSION}")
set(manual ${CMAKE_CURRENT_BINARY_DIR}/serenebot.1)
set(completion ${CMAKE_CURRENT_BINARY_DIR}/serenebot.bash)
set(openapi ${PROJECT_BINARY_DIR}/openapi.json)
set(settings ${PROJECT_BINARY_DIR}/settings.md)
add_custom_command(OUTPUT ${manual} ${manual}.gz ${completion} ${openapi} ${settings}
                   COMMAND write_reference ${manual} ${completion} ${openapi} ${settings}
                   COMMAND gzip -9 --no-name --keep --force ${manual}
                   DEPENDS write_reference)
add_custom_target(reference DEPENDS ${manual}.gz ${completion})
add_dependencies(serenebot reference)

install(TARGETS serenebot)
install(FILES ${manual}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME serenebot)
install(FILES cluster.conf alerts.yml grafana.json ../docs/openapi.yaml ../examples/reader.py
        DESTINATION ${CMAKE_INSTALL_DATADIR}/serenebot)
install(DIRECTORY ../docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ../CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
# The unit needs the user and the folders that only the package creates.
install(FILES serenebot@.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL Unspecified service)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT SereneReader)
set(CPACK_PACKAGE_HOMEPAGE_URL https://serenereader.com/bot)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "polite fetcher of RSS, Atom and JSON feeds")
set(CPACK_PACKAGE_DESCRIPTION "serenebot polls feeds from one node or a cluster, obeys robots.txt,
signs its requests, and hands new entries to applications over HTTP.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ca-certificates, libexpat1 (>= 2.5.0-1+deb12u2)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "etcd-server")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
