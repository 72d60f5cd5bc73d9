# Runs R CMD check --as-cran on the tarball in dist/, offline, and fails on an error or a warning.
# It first checks that the vendored crates carry nothing of the machine that packed them.

folder <- file.path(getwd(), "build", "check")
tarball <- normalizePath(sprintf("dist/pfi_%s.tar.gz", read.dcf("DESCRIPTION", "Version")))

# Reads the headers itself, since GNU's and BSD's tar list different things and hide others.
check_archive <- function(path) {
  archive <- xzfile(path, "rb")
  on.exit(close(archive))
  repeat {
    header <- readBin(archive, "raw", 512)
    if (all(header == 0)) {
      return(invisible())
    }
    field <- function(offset, width) {
      bytes <- header[offset + seq_len(width)]
      rawToChar(bytes[cumsum(bytes == 0) == 0 & bytes != charToRaw(" ")])
    }
    number <- function(offset, width) strtoi(field(offset, width), 8)
    name <- field(0, 100)
    content <- readBin(archive, "raw", 512 * ceiling(number(124, 12) / 512))
    is_extended <- field(156, 1) %in% c("x", "g")
    has_attributes <- is_extended && length(grepRaw("(SCHILY|LIBARCHIVE|RHT)[.]", content)) > 0
    if (has_attributes || startsWith(basename(name), "._")) {
      stop(basename(path), " has extended attributes, at ", name, call. = FALSE)
    }
    ids <- c(number(108, 8), number(116, 8))
    if (!identical(ids, c(0L, 0L)) || any(nzchar(c(field(265, 32), field(297, 32))))) {
      stop(basename(path), " records an owner, at ", name, call. = FALSE)
    }
  }
}
vendored <- "pfi/src/rust/vendor.tar.xz"
stopifnot(untar(tarball, vendored, exdir = tempdir()) == 0)
check_archive(file.path(tempdir(), vendored))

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
