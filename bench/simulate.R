# The tables of docs/statistics.md: `make simulate`, or `make simulate SUITES=nulls`.

library(pfi)
source("bench/measure.R")
source("bench/simulate-designs.R")
options(cli.progress_show_after = Inf)

suites <- commandArgs(trailingOnly = TRUE)
for (suite in if (length(suites) > 0) {
  suites
} else {
  c("nulls", "power", "coverage", "sage", "partial")
}) {
  source(paste0("bench/simulate-", suite, ".R"))
}
