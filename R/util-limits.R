# The limits that `?pfi` states, and the memory budget.

limits <- list(
  rows = 1e8,
  permutations = 1e6,
  kept_values = 5e8,
  exact_callback = 1e10,
  exact_native = 1e12,
  orderings = 512,
  subset_groups = 15,
  paired_terms = 5000
)

# The working memory of a call, in bytes.
memory_budget <- function() {
  megabytes <- getOption("pfi.memory_mb", 256)
  check_between(megabytes, "options(pfi.memory_mb)", 0, Inf)
  megabytes * 2^20
}

# Cuts positions with these sizes in `bytes` into runs that each fit half of the memory budget.
runs_within_budget <- function(bytes) {
  unname(split(seq_along(bytes), (cumsum(bytes) - bytes[1]) %/% (memory_budget() / 2)))
}

# Left alone, R lets garbage grow in proportion to the data, far past the budget.
free_batches <- function() {
  gc(verbose = FALSE, full = FALSE)
}

# At most `count` of the positions 1 to `total`, evenly spaced.
spread <- function(total, count) {
  as.integer(round(seq(1, total, length.out = min(total, count))))
}
