# A measurement is what scoring gives, before folds are pooled and tests are run:
# * `features`: their names. `estimates`: the core's, by feature and then by loss.
# * `info`: from `new_info()`. `sample`: from `new_sample()`.
# * `evidence`: from `new_evidence()`, if the test needs it.
new_measurement <- function(features, estimates, info, sample = NULL, evidence = NULL) {
  as.list(environment())
}

# The measurement of the core's `parts` for a `sample` of rows. `...` goes to `new_info()`.
sample_measurement <- function(features, parts, losses, sample, plan, classes, evidence, ...) {
  estimates <- merge_parts(parts)
  info <- new_info(
    losses = loss_table(losses, estimates$clipped_share),
    n_rows = sample$size,
    n_dropped = sample$dropped,
    n_undrawn = sample$n_undrawn,
    n_strata = max(1L, sample$strata),
    n_clusters = if (!is.null(sample$clusters)) max(sample$clusters),
    left_out = sample$left_out,
    n_permutations = if (plan$n_permutations > 0) plan$n_permutations,
    seed = plan$seed,
    engine = engines_among(lapply(parts, `[[`, "engine")),
    by_permutation = matrix(estimates$by_permutation, ncol = length(estimates$importance)),
    by_row = if (plan$keep_rows) matrix(estimates$by_row, sample$size),
    by_donor = if (plan$keep_rows) matrix(estimates$by_donor, sample$size),
    rows = if (plan$keep_rows) {
      quick_frame(
        row = sample$positions,
        weight = sample$weights,
        class = classes,
        outcome = if (is.null(classes)) losses[[1]]$truth,
        cluster = sample$clusters
      )
    },
    ...
  )
  new_measurement(features, estimates, info, sample, evidence)
}

# The result of a `measurement`, with the p-values of `test`.
conclude <- function(measurement, test, n_jobs) {
  info <- measurement$info
  if (isTRUE(info$n_clusters < few_clusters)) {
    warn_pfi(
      "clusters",
      "With only {info$n_clusters} clusters, intervals and p-values are rough.",
      i = "They rest on the spread between clusters, which takes about {few_clusters} to know."
    )
  }
  if (length(info$fixed_in_strata) > 0) {
    warn_pfi(
      "strata",
      "{.field {info$fixed_in_strata}} {?is/are} constant in each stratum, and score{?s/} 0.",
      i = "For repeated measures or sites, use {.arg clusters} in place of {.arg strata}."
    )
  }
  tested <- run_tests(test, measurement, n_jobs)
  info$influence <- if (!is.null(info$by_row)) row_influence(measurement)
  new_result(measurement$features, measurement$estimates, info, tested)
}

# Each row's influence on each estimate, as receiver and donor and on the scale of the importance.
row_influence <- function(measurement) {
  importance <- measurement$estimates$importance
  values <- matrix(measurement$estimates$pseudo_values, ncol = length(importance))
  # Pooling widens the pseudo-values for the tests.
  widening <- if (measurement$info$refits) null_inflation else 1
  (values - rep(importance, each = nrow(values))) / widening
}

few_clusters <- 20
