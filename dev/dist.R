# Builds dist/pfi_<version>.tar.gz, which installs offline: the crates are vendored and credited.

run <- function(command, ...) {
  output <- system2(command, shQuote(c(...)), stdout = TRUE)
  if (!is.null(attr(output, "status"))) {
    stop(command, " failed:\n", paste(output, collapse = "\n"), call. = FALSE)
  }
  invisible(output)
}

destination <- file.path(getwd(), "dist")
dir.create(destination, showWarnings = FALSE)

# A copy, so that the checkout gains no vendored files and R does not copy cargo's output.
staging <- file.path(tempfile(), "pfi")
files <- Filter(file.exists, run("git", "ls-files", "--cached", "--others", "--exclude-standard"))
for (folder in unique(dirname(file.path(staging, c(files, "inst/AUTHORS"))))) {
  dir.create(folder, recursive = TRUE, showWarnings = FALSE)
}
stopifnot(file.copy(files, file.path(staging, files)))

# CRAN asks that DESCRIPTION credits bundled code. Only the tarball bundles any.
description <- file.path(staging, "DESCRIPTION")
fields <- read.dcf(description, keep.white = "Authors@R")[1, ]
fields[["Authors@R"]] <- paste0(
  "c(",
  trimws(fields[["Authors@R"]]),
  ',\n    person("The authors of the vendored Rust crates", role = c("ctb", "cph"),',
  '\n           comment = "see inst/AUTHORS"))'
)
fields[["Copyright"]] <- paste(
  "The vendored Rust crates are copyright their authors.",
  "See inst/AUTHORS for their names and licences."
)
write.dcf(t(fields), description, keep.white = "Authors@R")

setwd(file.path(staging, "src", "rust"))
run("cargo", "vendor", "--locked", "--quiet", "vendor")
crates <- jsonlite::fromJSON(run("cargo", "metadata", "--locked", "--format-version=1"))$packages
crates <- crates[!is.na(crates$source), ]
authors <- vapply(crates$authors, function(names) toString(sub(" *<.*", "", names)), "")
writeLines(
  c(
    "The source package includes these Rust crates, in src/rust/vendor.tar.xz.",
    "",
    sprintf(
      "%s %s (%s): %s",
      crates$name,
      crates$version,
      crates$license,
      ifelse(nzchar(authors), authors, paste("the", crates$name, "developers"))
    )
  ),
  file.path(staging, "inst", "AUTHORS")
)
writeLines(
  c(
    "[source.crates-io]",
    'replace-with = "vendored-sources"',
    "",
    "[source.vendored-sources]",
    'directory = "vendor"'
  ),
  "vendor-config.toml"
)

# Other systems' tar warns about extended attributes, and root's would restore the owners.
# macOS stores attributes a second time, as ._ files, unless COPYFILE_DISABLE is set.
Sys.setenv(COPYFILE_DISABLE = "1")
is_gnu <- any(grepl("GNU tar", run("tar", "--version"), fixed = TRUE))
owners <- if (is_gnu) c("--owner=0", "--group=0") else c("--uid=0", "--gid=0")
run("tar", "-cJf", "vendor.tar.xz", "--no-xattrs", "--numeric-owner", owners, "vendor")
unlink("vendor", recursive = TRUE)

setwd(destination)
writeLines(run(file.path(R.home("bin"), "R"), "CMD", "build", staging))
