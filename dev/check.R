# Runs R CMD check --as-cran on the tarball in dist/, offline, and fails on an error or a warning.

folder <- file.path(getwd(), "build", "check")
tarball <- normalizePath(sprintf("dist/pfi_%s.tar.gz", read.dcf("DESCRIPTION", "Version")))

# The check asks for the indexes of CRAN and Bioconductor, so it gets empty ones.
contrib <- file.path(folder, "repository", "src", "contrib")
dir.create(contrib, recursive = TRUE, showWarnings = FALSE)
invisible(file.create(file.path(contrib, "PACKAGES")))
repositories <- rep(paste0("file://", file.path(folder, "repository")), 4)
names(repositories) <- c("CRAN", "BioCsoft", "BioCann", "BioCexp")
profile <- file.path(folder, "profile.R")
writeLines(deparse(call("options", repos = repositories)), profile)
Sys.setenv(
  R_PROFILE_USER = profile,
  `_R_CHECK_CRAN_INCOMING_REMOTE_` = "false",
  `_R_CHECK_SYSTEM_CLOCK_` = "false",
  PFI_REQUIRE_ALL = "true"
)

status <- system2(
  file.path(R.home("bin"), "R"),
  c("CMD", "check", "--as-cran", "--no-manual", "-o", shQuote(folder), shQuote(tarball))
)
log <- readLines(file.path(folder, "pfi.Rcheck", "00check.log"))
quit(status = if (status != 0 || any(grepl("^Status:.*(ERROR|WARNING)", log))) 1 else 0)
