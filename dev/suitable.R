# Exits with 0 if this R can run all the project's tests and checks.

fields <- read.dcf(
  commandArgs(trailingOnly = TRUE),
  c("Imports", "Suggests", "Config/Needs/development")
)
needed <- trimws(sub("[(].*", "", unlist(strsplit(fields, ","))))
is_installed <- vapply(needed, function(name) nzchar(system.file(package = name)), logical(1))
quit(status = if (getRversion() >= "4.2" && all(is_installed)) 0 else 1)
