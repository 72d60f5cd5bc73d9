# Lints all R code, and fails on any finding.

library(lintr)

# So that the names which files share are known.
pkgload::load_all(quiet = TRUE)
for (file in c("measure", "peers", "cases", "simulate-designs")) {
  source(file.path("bench", paste0(file, ".R")))
}

files <- list.files(
  c("R", "tests", "vignettes", "bench", "dev", "tools"),
  "[.](R|Rmd)$",
  recursive = TRUE,
  full.names = TRUE
)
lints <- parallel::mclapply(files, lint, mc.cores = if (.Platform$OS.type == "unix") 2 else 1)
invisible(lapply(Filter(length, lints), print))
quit(status = if (any(lengths(lints) > 0)) 1 else 0)
