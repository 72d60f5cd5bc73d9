# Pools the out-of-fold rows of several measurements.

# `given` holds the `weights`, `strata` and `clusters` of all rows of `X`.
pool_folds <- function(measurements, folds, X, given, seed, n_undrawn) {
  infos <- lapply(measurements, `[[`, "info")
  first <- infos[[1]]
  features <- unique(unlist(lapply(measurements, `[[`, "features")))
  rows <- unlist(Map(function(one, fold) fold$test[one$sample$positions], measurements, folds))
  weights <- unlist(lapply(measurements, function(one) one$sample$weights))
  # Repeated folds score a row several times, and those scores are not independent.
  clusters <- check_clusters(
    slice_optional(given$clusters, rows) %||% if (anyDuplicated(rows)) rows
  )
  pool <- new_pool(measurements, features)
  sample <- list(size = length(rows), weights = weights, clusters = clusters, folds = pool$fold)
  estimates <- pooled_estimates(pool, clusters, length(folds), fold_overlap(folds))
  averaged <- c("baseline", "constant", "clipped_share")
  losses <- Reduce(
    `+`,
    Map(function(info, share) info$losses[averaged] * share, infos, pool$shares)
  )
  left_out <- unique(unlist(Map(function(info, fold) fold$test[info$left_out], infos, folds)))
  gathered <- function(name) unique(unlist(lapply(infos, `[[`, name)))
  keeps_rows <- !is.null(first$by_row)
  info <- new_info(
    first$method,
    replace(first$losses, averaged, losses),
    n_rows = length(unique(rows)),
    n_dropped = length(left_out),
    left_out = left_out,
    assumptions = gathered("assumptions"),
    seed = seed,
    engine = engines_among(gathered("engine")),
    n_undrawn = n_undrawn,
    n_given = nrow(X),
    n_strata = max(gathered("n_strata")),
    n_clusters = if (!is.null(given$clusters)) max(clusters),
    n_permutations = first$n_permutations,
    refits = TRUE,
    no_test = if (splits_clusters(folds, given$clusters)) "split_clusters",
    fixed_in_strata = Reduce(intersect, lapply(infos, `[[`, "fixed_in_strata")),
    engine_reason = gathered("engine_reason")[1],
    sobol_multiple = first$sobol_multiple,
    conditioning_set = first$conditioning_set,
    scale = first$scale,
    shapley = if (!is.null(first$shapley)) {
      do.call(new_shapley, do.call(Map, c(list(c), lapply(infos, `[[`, "shapley"))))
    },
    by_fold = pool$stack("importance"),
    by_row = if (keeps_rows) pool$stack("by_row"),
    by_donor = if (keeps_rows) pool$stack("by_donor"),
    rows = if (keeps_rows) {
      classes <- do.call(vctrs::vec_c, lapply(infos, function(info) info$rows[["class"]]))
      quick_frame(row = rows, weight = weights, class = classes, cluster = clusters)
    },
    folds = folds
  )
  evidence <- lapply(measurements, `[[`, "evidence")
  evidence <- if (!is.null(evidence[[1]])) {
    pool_evidence(evidence, features, X, rows, group_codes(slice_optional(given$strata, rows)))
  }
  new_measurement(features, estimates, info, sample, evidence)
}

# The `measurement` of a lone `fold`, in terms of the rows of `X`. One fit shows nothing of how fits
# vary, so its errors stay those of that model.
split_measurement <- function(measurement, fold, X, given) {
  info <- measurement$info
  rows <- info[["rows"]]
  if (!is.null(rows)) {
    rows$row <- fold$test[rows$row]
  }
  changes <- list(
    n_given = nrow(X),
    left_out = fold$test[info$left_out],
    no_test = info$no_test %||% if (splits_clusters(list(fold), given$clusters)) "split_clusters",
    by_fold = matrix(measurement$estimates$importance, 1),
    rows = rows,
    folds = list(fold)
  )
  replace(measurement, "info", list(replace(info, names(changes), changes)))
}

# Each fold's `shares` of the weight, each row's `fold` and `weights`, and `stack(name)`: the folds'
# estimates of that name below each other, with a column for each feature and loss.
new_pool <- function(measurements, features) {
  n_losses <- nrow(measurements[[1]]$info$losses)
  weights <- lapply(measurements, function(one) one$sample$weights %||% rep(1, one$sample$size))
  factors <- unlist(Map(self_donor_factor, measurements, weights))
  stack <- function(name) {
    blocks <- Map(
      function(one, factor) {
        values <- matrix(one$estimates[[name]], ncol = length(one$estimates$importance))
        cells <- outer(seq_len(n_losses), (match(one$features, features) - 1) * n_losses, "+")
        # A model that does not use a feature does not list it, and its importance there is 0.
        filled <- matrix(0, nrow(values), length(features) * n_losses)
        filled[, cells] <- values * factor
        filled
      },
      measurements,
      factors
    )
    do.call(rbind, blocks)
  }
  own_baseline <- function(one) {
    matrix(one$estimates$baseline_values, one$sample$size)[, seq_len(n_losses), drop = FALSE]
  }
  list(
    shares = vapply(weights, sum, 1) / sum(unlist(weights)),
    fold = rep(seq_along(weights), lengths(weights)),
    weights = unlist(weights),
    stack = stack,
    baselines = do.call(rbind, lapply(measurements, function(one) one$info$losses$baseline)),
    baseline_values = do.call(rbind, lapply(measurements, own_baseline))
  )
}

# A row is its own donor once in as many draws as its stratum has rows, and then nothing changes.
# In a small fold that shrinks the importance, and this factor undoes it.
self_donor_factor <- function(measurement, weights) {
  if (is.null(measurement$info$n_permutations)) {
    return(1)
  }
  strata <- measurement$sample$strata %||% rep(1L, length(weights))
  moved <- sum(weights * (1 - 1 / tabulate(strata)[strata]))
  if (moved > 0) sum(weights) / moved else 1
}

# Each row's influence on the pooled mean, from the folds' `means` and their rows' pseudo-`values`.
pooled_influence <- function(pool, means, values) {
  own <- means[pool$fold, , drop = FALSE]
  scale <- (pool$shares / tabulate(pool$fold))[pool$fold] * length(pool$fold)
  between <- own - rep(colSums(means * pool$shares), each = nrow(own))
  scale * (values - own) + between * pool$weights / mean(pool$weights)
}

pooled_estimates <- function(pool, clusters, count, overlap) {
  by_fold <- pool$stack("importance")
  importance <- colSums(by_fold * pool$shares)
  influence <- pooled_influence(pool, by_fold, pool$stack("pseudo_values"))
  rows <- nrow(influence)
  spreads <- influence_spreads(influence, clusters)
  has_rows <- !is.na(colSums(pool$stack("std_error")))
  row_error <- replace(spreads$std_error, !has_rows, NA)
  # Nadeau and Bengio's error catches an unstable learner, and needs no value for each row.
  fold_error <- sqrt(colSums(scale(by_fold, scale = FALSE)^2) / (count - 1) * (1 / count + overlap))
  std_error <- pmax(refitted_error(row_error), fold_error, na.rm = TRUE)
  baseline <- rep_len(colSums(pool$baselines * pool$shares), length(importance))
  on_baseline <- as.vector(pooled_influence(pool, pool$baselines, pool$baseline_values))
  on_ratio <- influence - on_baseline * rep(importance / baseline, each = rows)
  ratio_share <- influence_spreads(on_ratio, clusters)$std_error / row_error
  draws <- pool$stack("by_permutation")
  each <- nrow(draws) / count
  draws <- rowsum(draws * rep(pool$shares, each = each), rep(seq_len(each), count))
  list(
    importance = importance,
    std_error = std_error,
    null_error = null_inflation * row_error,
    # An error from the folds alone has their degrees of freedom.
    kurtosis = ifelse(has_rows, spreads$kurtosis, 1 + 2 * max(clusters %||% rows) / (count - 1)),
    ratio_error = std_error * ifelse(is.finite(ratio_share), ratio_share, 1) / baseline,
    mc_error = sqrt(colSums((pool$stack("mc_error") * pool$shares)^2)),
    pseudo_values = null_inflation * influence + rep(importance, each = rows),
    by_permutation = null_inflation *
      draws +
      (1 - null_inflation) * rep(importance, each = nrow(draws))
  )
}

fold_overlap <- function(folds) {
  mean(vapply(folds, function(fold) length(fold$test) / length(fold$train), numeric(1)))
}

splits_clusters <- function(folds, clusters) {
  codes <- group_codes(clusters)
  any(vapply(folds, function(fold) any(codes[fold$test] %in% codes[fold$train]), TRUE))
}
