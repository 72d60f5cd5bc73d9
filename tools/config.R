# Run by `configure`: checks the Rust toolchain and writes src/Makevars.

windows <- .Platform$OS.type == "windows"

# RStudio does not always inherit the shell's PATH.
cargo_bin <- file.path(Sys.getenv(if (windows) "USERPROFILE" else "HOME"), ".cargo", "bin")
Sys.setenv(PATH = paste(Sys.getenv("PATH"), cargo_bin, sep = .Platform$path.sep))
if (!all(nzchar(Sys.which(c("cargo", "rustc"))))) {
  stop("pfi needs cargo: install Rust from https://rustup.rs and try again.", call. = FALSE)
}

version_in <- function(text) {
  package_version(regmatches(text, regexpr("[0-9]+[.][0-9]+[.][0-9]+", text)))
}
needed <- version_in(read.dcf("DESCRIPTION", "SystemRequirements"))
rustc <- system2("rustc", "--version", stdout = TRUE)
message("Using ", system2("cargo", "--version", stdout = TRUE), "\nUsing ", rustc)
if (version_in(rustc) < needed) {
  stop("pfi needs rustc ", needed, " or later: run `rustup update`.", call. = FALSE)
}

# Rtools links with GNU tools, but rustup installs only Microsoft's target by default.
if (windows) {
  target <- "x86_64-pc-windows-gnu"
  libraries <- system2("rustc", c("--print", "target-libdir", "--target", target), stdout = TRUE)
  if (length(list.files(libraries, "^libstd-.*[.]rlib$")) == 0) {
    stop("pfi needs Rust's GNU target: run `rustup target add ", target, "`.", call. = FALSE)
  }
}

# pkgload::load_all() sets DEBUG. The build stays optimised, but keeps its
# intermediate files and brings the R wrappers up to date.
developing <- nzchar(Sys.getenv("DEBUG"))
vendored <- !developing && file.exists("src/rust/vendor.tar.xz")
settings <- c(
  "@VENDORED@" = if (vendored) "true" else "false",
  "@CARGO_FLAGS@" = if (vendored) "--offline --jobs 2" else "",
  "@FINISH@" = if (developing) "wrappers" else "tidy"
)

makevars <- if (windows) "src/Makevars.win" else "src/Makevars"
lines <- readLines(paste0(makevars, ".in"))
for (name in names(settings)) {
  lines <- gsub(name, settings[[name]], lines, fixed = TRUE)
}
output <- file(makevars, "wb")
writeLines(lines, output)
close(output)
