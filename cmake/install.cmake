install(TARGETS bundle agent RUNTIME DESTINATION bin)
# Ruby owns the name bundle on most machines, so these are the names to put on PATH.
foreach(name bundle agent)
  install(CODE "file(CREATE_LINK ${name} \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/slurmboot-${name}\" SYMBOLIC)")
endforeach()
install(FILES systemd/slurmboot.service systemd/slurmboot-image.service DESTINATION share/systemd)
install(FILES cmake/completion.bash DESTINATION share)
install(FILES LICENSE README.md CHANGELOG.md DESTINATION share/doc)
# Terraform's state holds a password.
install(DIRECTORY docs examples DESTINATION share/doc REGEX "/\\.terraform|/terraform\\.tf" EXCLUDE)
