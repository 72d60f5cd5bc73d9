# Runs the benchmarks: `make bench`, or some of them with `make bench SUITES="native scale"`.
# The variable PFI_CASES, a regular expression, picks cases within them.

library(pfi)
options(cli.progress_show_after = Inf, ranger.num.threads = 2)
for (file in c("measure", "peers", "cases")) {
  source(file.path("bench", paste0(file, ".R")))
}

suites <- commandArgs(trailingOnly = TRUE)
if (length(suites) == 0) {
  suites <- c(
    "native",
    "pipelines",
    "survival",
    "trees",
    "separable",
    "sage",
    "shapes",
    "callback",
    "adapters",
    "methods",
    "scale",
    "python"
  )
}
for (suite in suites) {
  source(file.path("bench", paste0("suite-", suite, ".R")), new.env())
}
